#pragma once

#include "producer/send/partition_queues.h"
#include "producer/state/journal.h"

namespace shim {

// The idempotent producer's rules for one partition: when a batch may be sent, and with which
// number. A batch's number is its producer id, epoch and base sequence. Numbered batches always
// come before unnumbered batches.
class Sequencer {
 public:
  // A broker remembers this many batches for each producer and partition.
  static constexpr size_t kBatchesRemembered = 5;

  Sequencer(Context& context, Session& session, PartitionQueues& queues)
      : context_(context), session_(session), queues_(queues) {}

  // Mends the numbering after a gap or a refusal, once nothing of the partition is in flight.
  void recover(Partition& partition);

  size_t in_flight_max(const Partition& partition) const;

  // Whether the partition's next batch has a number, can be given one, or needs none.
  bool can_number(Partition& partition, const Batch& next);

  // A retry keeps the number that it has.
  void number(Partition& partition, Batch& batch);

  // `base_offset` is the broker's, or negative if it gave none.
  void acknowledged(Partition& partition, const Batch& batch, int64_t base_offset);
  void note_unanswered(Partition& partition);

  // Whether a numbered batch that got this error is sent again, under another number or with none,
  // rather than failed.
  bool is_mended_by_renumbering(const Batch& batch, Code error) const;

  // Whether a batch that may be stored is sent under a new number, rather than failed, once the
  // broker will not take its old number. The log then says that its messages may repeat.
  bool prefers_repeat_to_failure() const { return is_auto() || context_.journal->keeps_messages(); }

  // Call when the broker has refused the batch's number. True if the caller has nothing more to do,
  // as the outcome of another batch explains the refusal or will decide it.
  bool refused(Partition& partition, Batch& batch, Code error);

  // Before Kafka 2.5, a broker forgets a producer when the producer's last record is deleted, and
  // then takes only sequence 0. True if that explains the refusal. `recover` then numbers from 0
  // again.
  bool plan_restart(Partition& partition, int64_t log_start_offset);

  // After a restart from sequence 0, a new leader that still remembers the old numbers may take a
  // new batch for a duplicate. True if the acknowledged offset shows that mistake.
  static bool mistaken_for_deleted(const Partition& partition, int64_t base_offset);

  // The numbers given so far were for another cluster, and must not be sent again.
  static void disown_numbers(Partition& partition);

 private:
  // A producer without idempotence numbers only what a spool has from one with it, as `Auto` does.
  bool is_auto() const { return context_.settings.idempotence != Idempotence::On; }
  bool wants_numbers(const Partition& partition) const;
  bool numbers_batches_of(const Partition& partition) const;
  void stop_numbering(Topic& topic, Code cause);
  void log_repeat(const Partition& partition, const Batch& batch, Code error);
  bool can_restart(Partition& partition) const;
  void inherit_number(Partition& partition);
  bool risk_repeats(Partition& partition, Code error);
  void give_up_on_old_numbers(Partition& partition, Code error);

  Context& context_;
  Session& session_;
  PartitionQueues& queues_;
  bool has_logged_unnumbered_topic_ = false;
};

}  // namespace shim
