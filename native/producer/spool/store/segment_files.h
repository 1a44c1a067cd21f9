#pragma once

#include <deque>
#include <mutex>

#include "producer/spool/store/progress.h"

namespace shim::spool {

// Gives segments their files and takes them back, within the spool's size. No file is made or
// renamed under the producer's lock: the next is prepared ahead.
//
// New pages cost far more than the copy into them. So the newest segments stay mapped, and one that
// is finished by then becomes a spare for the next.
class SegmentFiles {
 public:
  struct Opened {
    Segment* segment = nullptr;
    Code refusal = Code::NoError;  // `LocalQueueFull`, or `LocalInProgress` for `preparation`.
  };

  SegmentFiles(Context& context, Contents& contents, const Sizes& sizes, const Progress& progress);

  // Seals, removes and sets aside what the last producer left.
  void clean_up_leftovers();

  // A new segment of at least `bytes`. Throws a DiskError.
  Opened open(size_t bytes);
  void seal(Segment& segment);

  // Gets a file ready for the next `open`.
  void prepare_ahead();

  // Ends the preparation that is under way, on any thread and without the producer's lock.
  std::function<void()> preparation() const;

  // Removes the segment from the table. Its file is reused, removed, or kept if it is damaged.
  void release(uint64_t number);

  // Puts a packed segment in place of those that it holds. The first one's file is gone already.
  void replace(std::span<const uint64_t> numbers, Segment packed);
  void unmap(Segment& segment);

  size_t used_bytes() const { return used_bytes_; }

  // Whether the last `open` found no room, and none has been made since.
  bool is_full() const { return is_full_; }
  bool is_short_of_room() const { return is_full_ || used_bytes_ > sizes_.for_messages / 4 * 3; }
  bool has_room_to_pack() const { return used_bytes_ <= sizes_.for_messages || leaving_.empty(); }

  // Waits for a preparation that another handle's thread has begun, and lets none begin.
  void stop_preparing();

  // Waits for the disk. Throws a DiskError.
  void close();

  void check_invariants() const;

 private:
  struct File {
    std::string name;
    size_t bytes = 0;
    std::shared_ptr<Mapping> mapping;
    bool is_damaged = false;
    bool is_replaced = false;  // By a packed segment, whose name must be on the device first.
  };

  // Whichever thread comes first does the work: the disk's, or a sender that needs the file now.
  struct Preparation {
    void finish();

    uint64_t number = 0;
    File file;
    std::optional<DiskWork> work;
    std::mutex mutex;
    std::atomic<bool> is_done = false;
    bool is_awaited = false;  // The producer's lock guards this field.
  };

  bool has_room_for(size_t bytes) const;
  bool prepare(size_t bytes);
  void collect();
  void cut(Segment& segment);
  void discard(File file);
  void discard_unused();
  void made_room();
  static void dispose_of(Disk& disk, const File& file);

  Context& context_;
  Contents& contents_;
  const Sizes& sizes_;
  const Progress& progress_;

  size_t used_bytes_ = 0;
  bool is_full_ = false;
  std::shared_ptr<Preparation> in_preparation_;
  std::optional<File> ready_;  // For the segment with the last number.
  DiskFailure failure_;        // Of a preparation that a sender has waited for.
  std::vector<File> spares_;
  std::deque<uint64_t> mapped_;           // Sealed segments, oldest first.
  std::map<std::string, File> leaving_;   // Until they are known to be gone.
  std::vector<std::string> not_removed_;  // Of those, to be tried again.
  Timer idle_timer_;
};

}  // namespace shim::spool
