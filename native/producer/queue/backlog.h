#pragma once

#include "producer/producer_context.h"
#include "producer/send/session.h"

namespace shim {

// Every change to a partition's list of batches: opening, sealing, halving and settling them.
class Backlog {
 public:
  Backlog(ProducerContext& context, Session& session) : context_(context), session_(session) {}

  Batch& open(Partition& partition);

  // The open batch takes no more records, and is compressed if its topic says so.
  void seal(Partition& partition);

  // Keeps the compressed form only if it is smaller.
  static void finish_compression(Batch& batch, Codec codec);

  // Replaces a batch with its halves, which keep its sequence numbers.
  void split(Partition& partition, Batch& batch);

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

  // Those in flight are left to their replies.
  void fail_unsent(Partition& partition, Code error) {
    fail_if(partition, error,
            [](const Batch& batch) { return batch.state != Batch::State::InFlight; });
  }

  void fail_expired(Partition& partition);

  // For a batch that is on no partition.
  void report(const BatchPtr& batch, Code error);

 private:
  Batch& insert(Partition& partition, BatchList::iterator before, size_t bytes_expected);
  void prepare(Batch& batch, const TopicSettings& settings);
  BatchPtr remove(Partition& partition, Batch& batch);

  ProducerContext& context_;
  Session& session_;
  BatchList spare_nodes_;
};

}  // namespace shim
