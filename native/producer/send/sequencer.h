#pragma once

#include "producer/queue/backlog.h"

namespace shim {

// The idempotent producer's rules for one partition: when a batch may go, and with which number.
// Batches that have a number always come before those that have none.
class Sequencer {
 public:
  // A broker remembers this many batches for each producer and partition.
  static constexpr size_t kBatchesRemembered = 5;

  Sequencer(Context& context, Session& session, Backlog& backlog)
      : context_(context), session_(session), backlog_(backlog) {}

  // Mends the numbering after a gap or a refusal. Nothing of the partition may be in flight.
  void recover(Partition& partition);

  size_t in_flight_max(const Partition& partition) const;

  // Whether the partition's next batch has a number or can be given one.
  bool can_number(Partition& partition, const Batch& next);

  // A retry keeps the number that it has.
  void number(Partition& partition, Batch& batch);

  void acknowledged(Partition& partition, const Batch& batch);
  void note_unanswered(Partition& partition);

  // True if the refusal is only the echo of an earlier batch's trouble.
  static bool refused(Partition& partition, const Batch& batch, Code error);

  // Before Kafka 2.5, a broker forgets a producer when its last record is deleted, and then takes
  // only sequence 0. True if that explains the refusal, and `recover` will number from 0 again.
  bool plan_restart(Partition& partition, int64_t log_start_offset);

  // After such a restart, a new leader that still has the old numbers may find a false duplicate.
  static bool mistaken_for_deleted(const Partition& partition, int64_t base_offset);

  // The numbers given so far were for another cluster, and must not be sent again.
  static void disown_numbers(Partition& partition);

 private:
  bool can_restart(Partition& partition) const;
  void inherit_number(Partition& partition);
  bool risk_repeats(Partition& partition);
  void give_up_on_old_numbers(Partition& partition, Code error);

  Context& context_;
  Session& session_;
  Backlog& backlog_;
};

}  // namespace shim
