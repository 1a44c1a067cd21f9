#pragma once

#include "producer/send/sender.h"

namespace shim {

struct Arrival {
  Topic* topic = nullptr;
  Message message;
};

// Takes messages in: checks the limits, picks the partition and fills its open batch.
class Intake {
 public:
  static constexpr size_t kGroupMax = 16;

  Intake(ProducerContext& context, Topics& topics, Metadata& metadata, Session& session,
         PartitionQueues& queues, Sender& sender);

  // Why a message would be refused, without regard to queue room or to its topic.
  Code refusal(const Record& record) const;
  // As `refusal`, and also checks queue room.
  Code refusal_with_room(HandleId sender, const Record& record) const;
  // As `refusal_with_room`, and also checks the topic and partition.
  Code refusal_with_topic(const Arrival& arrival);

  // Whether the topic's messages go straight to their partitions.
  static bool is_ready(const Topic& topic) {
    return topic.refusal == Code::NoError && topic.partition_count > 0 && topic.waiting.empty();
  }

  // Attaches the loan to an accepted message, so that its value is not copied. Does nothing unless
  // the message goes straight to a batch without a codec.
  void borrow(Arrival& arrival, const LoanPtr& loan) const;

  // Queues up to `kGroupMax` accepted messages. `placed` counts the messages that were queued, also
  // if the call throws. Call `resolve_waiting` next if the topics have changed since the messages
  // were accepted.
  void place(std::span<const Arrival> group, size_t& placed);

  // The same for one message, whose turn in that partition has come.
  void place(Partition& partition, const Message& message, bool& is_placed);

  // Adds a message to its topic's waiting records, without counting it. All or nothing.
  void wait(Topic& topic, const Message& message);

  int32_t choose_partition(Topic& topic, Field key);

  // When a batch last stopped taking records before its time to leave.
  std::optional<Instant> batch_filled_at() const { return batch_filled_at_; }

  bool has_waiting() const { return !topics_waiting_.empty(); }

  // Gives waiting records their partitions, as far as the metadata and partitioners allow.
  void drain(Topic& topic);
  // Calls `drain` for every topic. If the cluster rejects a topic, or the session is halted, the
  // waiting records fail instead, with the same error as the topic's batches.
  void resolve_waiting();
  void fail_waiting(Topic& topic, Code error);

  // The next chunk of waiting records that needs this handle's partitioner. No record is added to
  // the chunk after this call.
  const WaitingChunk* undecided_chunk(HandleId handle);

  // The answers for `undecided_chunk`, by record. Ignored if the chunk has gone meanwhile.
  void decide(HandleId handle, Topic& topic, uint32_t serial, std::span<const int32_t> partitions);

  void check_invariants() const;

 private:
  static bool must_wait(const Arrival& arrival) {
    return !is_ready(*arrival.topic) || has_flag(arrival.message.ticket, Ticket::kAskPartitioner);
  }
  Partition* partition_for(Topic& topic, int32_t requested, Field key);
  int32_t random_partition(const Topic& topic);
  bool takes_more(const Batch& batch, const Message& message) const;
  bool store(Partition& partition, const Message& message);
  void seal_full(Partition& partition);
  void follow_up(Partition& partition, bool batch_is_new);
  bool awaits_partitioner(const WaitingChunk& chunk, std::optional<HandleId> of_handle);
  void place_oldest_chunk(Topic& topic, Code error);
  void expire_waiting();

  ProducerContext& context_;
  Topics& topics_;
  Metadata& metadata_;
  Session& session_;
  PartitionQueues& queues_;
  Sender& sender_;
  Micros batch_open_max_;
  std::set<int32_t> topics_waiting_;
  uint32_t last_serial_ = 0;
  std::optional<Instant> batch_filled_at_;
  Timer expiry_timer_;
};

}  // namespace shim
