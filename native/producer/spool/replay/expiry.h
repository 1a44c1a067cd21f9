#pragma once

#include "producer/spool/replay/placement.h"

namespace shim::spool {

// Fails the messages on the disk that have been purged or have timed out, even if their lines are
// stalled. Only each segment's earliest deadline is kept, and the segment is read when that comes.
class Expiry {
 public:
  struct Host {
    std::function<void()> on_due;
    std::function<void(SpooledTopic&)> on_failed;  // Some of the topic's messages have gone.
  };

  Expiry(Context& context, Store& store, Lines& lines, Unqueued& unqueued,
         RecoveredBatches& recovered, Host host);

  // Has the message's segment swept no later than `due`.
  void note(Serial serial, Instant due);

  // The error that the message fails with now, or NoError.
  Code error_of(const Message& message, const StoredMessage& stored) const;

  // A message whose section `sweep` needs next, or else `kSerialEnd`.
  Serial next();
  void sweep(const LoadedSection& section);

 private:
  Context& context_;
  Store& store_;
  Lines& lines_;
  Unqueued& unqueued_;
  RecoveredBatches& recovered_;
  const Host host_;

  std::map<uint64_t, Instant> due_by_segment_;
  std::set<std::pair<Instant, uint64_t>> segments_by_due_;
  Range being_swept_;
  Timer timer_;
};

}  // namespace shim::spool
