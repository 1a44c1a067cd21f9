#pragma once

#include "producer/state/topic.h"

namespace shim {

struct Arrival;

// What the rest of the producer asks of its spool, and tells it.
class SpoolHooks {
 public:
  virtual ~SpoolHooks() = default;

  // In place of the queue's limits.
  virtual Code refusal(const Record& record, bool needs_room) const = 0;

  // In place of `Intake::place`, for a message that `Intake` has not refused. `accepted` is set as
  // soon as it is stored, also if this then throws.
  virtual Code submit(Arrival& arrival, int64_t wall_clock_ms, bool& accepted) = 0;

  // For a message that was accepted before its topic's partitions were known.
  virtual int32_t late_partition(const Topic& topic, const Message& message) const = 0;

  // Whether it begins with a message of an earlier producer.
  virtual bool is_inherited(const Batch& batch) const = 0;

  // Stores the batch's number. If false, it must wait for the session's `on_resume`.
  virtual bool may_send(const Partition& partition, Batch& batch) = 0;

  // Whether the brokers would take a number from before the restart for the same batch.
  virtual bool is_recognisable(const Partition& partition, const BatchNumber& number) const = 0;

  // It may be in the log, and is about to be sent as a new batch.
  virtual void may_repeat(const Batch& batch) = 0;

  // Call before the batch is reported. Gives the error to report it with.
  virtual Code settle(Batch& batch, Code error) = 0;
};

}  // namespace shim
