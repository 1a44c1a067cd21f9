#pragma once

#include <deque>

#include "producer/spool/disk_work.h"
#include "producer/spool/progress.h"

namespace shim::spool {

// Gives segments their files and takes them back, within the spool's size.
//
// New pages cost far more than the copy into them. So the newest segments stay mapped, and one that
// is finished by then becomes a spare for the next.
class SegmentFiles {
 public:
  SegmentFiles(Context& context, Contents& contents, const Sizes& sizes, const Progress& progress);

  // Seals and removes what the last producer left unfinished.
  void tidy_up();

  // A new segment of at least `bytes`, or null if the spool is full. Throws a DiskError.
  Segment* open(size_t bytes);
  void seal(Segment& segment);

  // Gets a file ready for the next `open`.
  void prepare();

  // Removes it from the table. Its file is reused, removed, or set aside if it is damaged.
  void release(uint64_t number);

  // Whether the last `open` found no room, and none has been made since.
  bool is_full() const { return is_full_; }

  // Waits for the disk. Throws a DiskError.
  void close();

 private:
  struct File {
    std::string name;
    size_t bytes = 0;
    std::shared_ptr<Mapping> mapping;
    std::string set_aside_as;
  };

  bool has_room_for(size_t bytes) const;
  void cut(Segment& segment);
  void discard(File file);
  void discard_spares();
  void made_room();
  static void dispose_of(Disk& disk, const File& file);

  Context& context_;
  Contents& contents_;
  const Sizes& sizes_;
  const Progress& progress_;

  size_t used_bytes_ = 0;
  bool is_full_ = false;
  std::vector<File> spares_;
  std::deque<uint64_t> mapped_;           // Sealed segments, oldest first.
  std::map<std::string, File> leaving_;   // Until they are known to be gone.
  std::vector<std::string> not_removed_;  // Of those, to be tried again.
  uint64_t spares_made_ = 0;
  std::string in_preparation_;
  Timer idle_timer_;
};

}  // namespace shim::spool
