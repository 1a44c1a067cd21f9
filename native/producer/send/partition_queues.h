#pragma once

#include "producer/reports/producer_context.h"
#include "producer/send/session.h"

namespace shim {

// Every change to a partition's list of batches: opening, sealing, dividing and settling them.
// A failed allocation leaves each message in one place: in its batch, or reported.
class PartitionQueues {
 public:
  PartitionQueues(ProducerContext& context, Session& session)
      : context_(context), session_(session) {}

  // Gives the cause of a timeout, for the batch's report.
  std::function<std::string(const Batch&)> explain_timeout;

  // A batch of one message, on no partition yet.
  BatchPtr start(const Topic& topic, const Message& first, size_t bytes_hoped = 0);

  Batch& open(Partition& partition, const Message& first);

  // Adds a batch that must stay as it is. All or nothing; follow it with `prepare`.
  void adopt(Partition& partition, BatchPtr batch);
  void prepare(Batch& batch, const TopicSettings& settings);

  // The open batch takes no more records, and is compressed if its topic says so.
  void seal(Partition& partition);

  // Keeps the compressed records only if they are smaller than the uncompressed records.
  void finish_compression(Batch& batch);

  // The broker's size limit is below this batch's size. Later batches are made smaller, so that
  // they are not refused too.
  static void lower_size_limit(Topic& topic, const Batch& too_large);

  // Replaces a refused batch with its halves, which keep its sequence numbers.
  void halve(Partition& partition, Batch& batch);

  // Replaces a refused batch with two: the records that are not chosen, and then those that are.
  // Gives the second batch.
  Batch& separate(Partition& partition, Batch& batch, std::span<const int32_t> chosen);

  // Replaces a sealed batch that was never sent with a first batch of at most `front_bytes_max`,
  // and further batches for the rest. Returns false, and changes nothing, if the first record is
  // too large.
  bool cut(Partition& partition, Batch& batch, size_t front_bytes_max);

  // Each takes the batch off its partition and reports it.
  void succeed(Partition& partition, Batch& batch);
  void fail(Partition& partition, Batch& batch, Code error);

  // Fails the batches that `chosen` picks.
  template <class Chosen>
  void fail_if(Partition& partition, Code error, Chosen chosen) {
    for (auto next = partition.batches.begin(); next != partition.batches.end();) {
      Batch& batch = **next++;
      if (chosen(batch)) fail(partition, batch, error);
    }
  }

  // Batches in flight are left to their replies.
  void fail_unsent(Partition& partition, Code error) {
    fail_if(partition, error,
            [](const Batch& batch) { return batch.state != Batch::State::InFlight; });
  }

  // Gives the time at which the next batch expires.
  Instant fail_expired(Partition& partition);

  // Fails every batch without trusting its state, as a failed allocation may have cut a change
  // short.
  void abandon(Partition& partition, Code error);

  // Reports a batch that is on no partition. If the call throws, a Settled state shows that the
  // batch was reported.
  void report(const BatchPtr& batch, Code error);

 private:
  void replace(Partition& partition, Batch& batch, BatchList& pieces);
  void settle(Partition& partition, Batch& batch, Code error);
  void deliver(const BatchPtr& batch, Code error);
  void notify_session(const Batch& batch);

  ProducerContext& context_;
  Session& session_;
};

}  // namespace shim
