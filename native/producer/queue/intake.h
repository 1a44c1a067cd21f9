#pragma once

#include "producer/send/sender.h"

namespace shim {

// Takes messages in: checks the limits, picks the partition and fills its open batch.
class Intake {
 public:
  static constexpr size_t kGroupMax = 16;

  Intake(ProducerContext& context, Topics& topics, Metadata& metadata, Session& session,
         Backlog& backlog, Sender& sender);

  // On any answer but NoError nothing was queued, and no report follows.
  Code accept(Topic& topic, const Message& message);

  // Why a message would be refused, queue room and partition aside.
  Code check(const Record& record) const;
  // The same, with queue room.
  Code check_with_room(const Record& record) const;

  // Whether messages of up to this size would go straight to their partitions, given queue room.
  bool would_place(const Topic& topic, int32_t content_bytes) const;
  // Adds up to `kGroupMax` messages to their partitions. The caller has counted their load.
  void place(Topic& topic, std::span<const Message> group);
  // The same, for messages accepted before a change to the topic. They fare as its others did.
  void place_late(Topic& topic, std::span<const Message> group);

  // Gives waiting records their partitions, as far as the metadata and partitioners allow.
  void drain(Topic& topic);
  void drain_all();
  void fail_waiting(Topic& topic, Code error);

  // Waiting records that need this handle's partitioner next. They take no more company.
  const WaitingChunk* undecided_chunk(HandleId handle);

  // The answers for `undecided_chunk`, by record. Ignored if the chunk has gone meanwhile.
  void decide(HandleId handle, Topic& topic, uint32_t serial, std::span<const int32_t> partitions);

 private:
  Partition& partition_for(Topic& topic, const Message& message);
  int32_t choose_partition(Topic& topic, Field key);
  int32_t random_partition(const Topic& topic);
  bool takes_more(const Batch& batch, const Message& message) const;
  void append(Partition& partition, const Message& message);
  void wait(Topic& topic, const Message& message);
  bool awaits_partitioner(const WaitingChunk& chunk, std::optional<HandleId> of_handle);
  void dissolve_oldest(Topic& topic, Code error);
  void expire_waiting();

  ProducerContext& context_;
  Topics& topics_;
  Metadata& metadata_;
  Session& session_;
  Backlog& backlog_;
  Sender& sender_;
  Micros batch_open_max_;
  std::set<int32_t> topics_waiting_;
  uint32_t last_serial_ = 0;
  Timer expiry_timer_;
};

}  // namespace shim
