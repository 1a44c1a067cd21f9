#pragma once

#include "producer/spool/segment_files.h"
#include "producer/spool/stored_message.h"
#include "producer/spool/syncer.h"

namespace shim::spool {

// Where a message is on the disk.
struct Position {
  uint64_t segment = 0;
  FramePlace place;

  Serial serial() const { return serial_of(segment, place.index); }
};

// The spool as far as it knows nothing of Kafka: it keeps messages until they have been reported.
class Store {
 public:
  // `on_synced` runs after each sync.
  Store(Context& context, Contents contents, std::function<void()> on_synced);

  // Why such a message is sure to be refused.
  Code refusal(size_t content_bytes, bool needs_room) const;

  // Once it gives NoError, the message outlives the process.
  Code append(const StoredMessage& message, Position& position);

  // The cause of the last `LocalFs`.
  std::string errno_name() const { return failure_ ? failure_->name : ""; }

  // The next producer will not send these. False, after a fatal error, if that could not be stored.
  bool settle(Ranges ranges);

  // They have had their reports. A segment goes when all of its messages have.
  void forget(const Ranges& ranges);

  // Gives what `is_safe` needs, or 0 after a fatal error.
  uint64_t number(NumberedBatch batch);

  // Whether what `number` stored will last as well as the settings ask.
  bool is_safe(uint64_t receipt) const {
    return receipt > 0 && (!waits_for_syncs() || syncer_.completed() >= receipt);
  }

  Contents& contents() { return contents_; }

  // Waits for the disk, and gives the directory up. The driver must have stopped.
  void close(bool is_intact);

 private:
  bool waits_for_syncs() const { return context_.settings.spool.sync_interval == 0; }
  void take_over();
  Code move_on(size_t frame_bytes);
  void seal();
  Code refuse(const DiskError& error);
  template <class Write>
  bool record(Write write);
  void finish(const Segment& segment);
  void release_finished();

  Context& context_;
  Contents contents_;
  const Sizes sizes_{context_.settings.spool};
  Progress progress_{context_, contents_, sizes_};
  SegmentFiles files_{context_, contents_, sizes_, progress_};
  Syncer syncer_;

  Segment* current_ = nullptr;
  std::span<uint8_t> memory_;                           // Its file.
  std::deque<std::pair<uint64_t, uint64_t>> finished_;  // Segments, each with its receipt.
  DiskFailure failure_;
  Instant refuses_until_ = 0;
  bool progress_has_failed_ = false;
};

}  // namespace shim::spool
