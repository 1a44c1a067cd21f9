#pragma once

#include "producer/spool/store/packer.h"
#include "producer/spool/store/syncer.h"

namespace shim::spool {

// The log of messages and their states. It knows nothing of brokers.
class Store {
 public:
  // `on_durable` runs when `is_durable` may have a new answer.
  Store(Context& context, Contents contents, std::function<void()> on_durable);

  // The error that `append` would certainly give for a message of this size, or NoError.
  Code refusal(size_t content_bytes, bool needs_room) const;

  // Once it gives NoError, the message is unsettled and outlives the process. After
  // `LocalInProgress`, run `file_preparation` without the producer's lock, and call again.
  Code append(const StoredMessage& message, Serial& serial);
  std::function<void()> file_preparation() const { return files_.preparation(); }

  // The cause of the last `LocalFs`.
  std::string errno_name() const { return failure_ ? failure_->name : ""; }

  // None of these allocates, and each gives how many messages changed.
  int64_t set_only_on_disk(Range range);
  int64_t clear_only_on_disk(Range range);
  int64_t change_only_on_disk(Serial serial, bool value) {
    Segment* segment = segments().holder_of(serial);
    return segment == nullptr ? 0 : segment->states.change(State::OnlyOnDisk, serial, value);
  }

  // The next producer will not send these. `bytes_each` is roughly the size of their frames.
  void settle(Ranges ranges, int64_t bytes_each);

  // They stay on the disk, and no producer sends them.
  void set_aside(const Ranges& ranges, FailureCause cause);

  // Drops messages that cannot be read, whatever their state.
  void lose(const Ranges& ranges);

  // Records a change that a failed allocation has cut short.
  void record_again();

  // Records a batch's number. Gives the record's receipt: the number of the sync that will cover
  // it.
  uint64_t number(NumberedBatch batch);
  void forget_number(Serial first_member) { contents_.numbered.erase(first_member); }

  // Whether a record is as durable as the settings ask. Also true while the disk cannot make it so.
  bool is_durable(uint64_t receipt) const;

  // See `Syncer`.
  uint64_t request_sync() { return syncer_.request(); }
  std::optional<Code> sync_result(uint64_t sync) const { return syncer_.result(sync); }

  // Of all its files, with the lock file.
  size_t disk_bytes() const { return files_.used_bytes() + progress_.used_bytes() + sizes_.block; }

  void note_cluster(const std::string& id);
  void note_live_bytes(Segment& segment, int64_t bytes);

  // Releases the files that `clear_only_on_disk` has left with no message.
  void finish_emptied(Range range);

  Contents& contents() { return contents_; }
  SegmentTable& segments() { return contents_.segments; }
  const SegmentTable& segments() const { return contents_.segments; }

  // Waits for the disk. The driver must have stopped.
  void close(bool is_intact);

  void check_invariants() const;

 private:
  Code start_segment(size_t frame_bytes);
  void seal();
  Code refuse(const DiskError& error);
  uint64_t record(ProgressRecord record);
  void finish_if_empty(Segment& segment);
  void release_finished();
  void handle_sync();

  Context& context_;
  Contents contents_;
  const std::function<void()> on_durable_;
  const Sizes sizes_{context_.settings.spool};
  Progress progress_;
  SegmentFiles files_{context_, contents_, sizes_, progress_};
  Syncer syncer_;
  Packer packer_;

  Segment* current_ = nullptr;
  std::span<uint8_t> memory_;  // Its file.
  size_t next_seek_point_ = 0;
  std::deque<std::pair<uint64_t, uint64_t>> finished_;  // Segments, each with its receipt.
  Timer release_timer_{context_.timers, [this] { release_finished(); }};
  DiskFailure failure_;
  Instant refuses_until_ = 0;
  int progress_files_to_shrink_ = 0;
};

}  // namespace shim::spool
