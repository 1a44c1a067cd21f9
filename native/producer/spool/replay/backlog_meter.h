#pragma once

#include "producer/spool/replay/acceptance_times.h"
#include "producer/spool/store/store.h"
#include "producer/state/spool_summary.h"

namespace shim::spool {

// Keeps the backlog's size and age, so that a summary reads no file. Bytes are those of keys,
// values and headers. Only the constructor allocates.
class BacklogMeter {
 public:
  BacklogMeter(Context& context, Store& store);

  // This producer has accepted the message.
  void add(const Message& message) {
    bytes_ += static_cast<int64_t>(message.record.content_size());
    own_times_.add(message.serial, context_.now, context_.now);
  }

  // The survey has read a message that an earlier producer left.
  void add_inherited(Serial serial, int64_t bytes, int64_t accepted_at_ms);

  // The batch's messages have settled or are set aside.
  void remove(const Batch& batch);

  // Messages of unknown size are gone, so the bytes stay too high until the backlog is empty.
  void note_loss();

  // Inherited messages from `unsurveyed` on have not been added yet, and are estimated.
  SpoolSummary summary(Serial unsurveyed) const;

  int64_t count_inherited() const;

  // `queued_bytes` are those in the partitions' queues.
  void check_invariants(int64_t queued_bytes) const;

 private:
  void note_inherited_time(Serial serial, int64_t accepted_at_ms);
  int64_t estimate_bytes(Serial from) const;

  Context& context_;
  const Store& store_;
  const SegmentTable& segments_ = store_.segments();
  const BacklogSample sample_;
  const Serial first_own_;
  const Instant opened_at_ = context_.now;
  const int64_t opened_at_ms_ = context_.settings.spool.unix_ms();
  AcceptanceTimes inherited_times_;
  AcceptanceTimes own_times_;
  int64_t bytes_ = 0;
  bool has_lost_ = false;
};

}  // namespace shim::spool
