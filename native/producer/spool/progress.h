#pragma once

#include "producer/spool/opening.h"
#include "producer/spool/sizes.h"
#include "runtime/context.h"

namespace shim::spool {

// Records which messages have settled, and the numbers of batches that have not. When a file is
// full it goes on in another, which begins with a record that sums up all before it.
class Progress {
 public:
  Progress(Context& context, Contents& contents, const Sizes& sizes);

  // Each throws a DiskError if it could not be recorded.
  void settle(Ranges ranges);
  void number(NumberedBatch batch);
  void sum_up();

  // The file to sync, if any. It is not written over until a later one has been synced.
  std::optional<ProgressFile> begin_sync();
  void end_sync(bool succeeded);

  size_t file_bytes() const;
  void close();

 private:
  void write(const ProgressRecord& record);
  ProgressFile& next_file();
  void make_room(ProgressFile& file, size_t summary_bytes);

  Context& context_;
  Disk& disk_;
  SegmentTable& segments_;
  ProgressFiles& files_;
  uint64_t& generation_;
  std::map<Serial, NumberedBatch>& numbered_;
  const Sizes& sizes_;

  ProgressFile* current_ = nullptr;
  ProgressFile* synced_ = nullptr;
  ProgressFile* syncing_ = nullptr;
  FramePlace place_;
  Buffer body_;
};

}  // namespace shim::spool
