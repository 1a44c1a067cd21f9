#pragma once

#include "producer/spool/replay/placement.h"

namespace shim::spool {

// Fails the messages on the disk that have been purged or whose time has run out, whatever their
// lines wait for. It keeps one time for each segment, and then reads the segment.
class Expiry {
 public:
  struct Host {
    std::function<void()> on_due;
    std::function<void(SpooledTopic&)> on_failed;  // Some of the topic's messages have gone.
  };

  Expiry(Context& context, Store& store, Lines& lines, Unqueued& unqueued,
         RecoveredBatches& recovered, Host host);

  // The segment of that message must be looked at by then.
  void note(Serial serial, Instant due);

  // What the message fails with now, if anything.
  Code error_of(const Message& message, const StoredMessage& stored) const;

  // A message whose part `sweep` needs next, or else `kSerialEnd`.
  Serial next();
  void sweep(const ReadPart& part);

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
