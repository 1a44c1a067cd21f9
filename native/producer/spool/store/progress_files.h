// Writes to progress files, and gives them their sizes.
#pragma once

#include "producer/spool/store/contents.h"
#include "producer/spool/store/sizes.h"

namespace shim::spool {

// False if the record does not fit, or the file has failed.
bool append_progress(ProgressFile& file, FramePlace& place, Bytes record);

// Begins the next generation in that slot, with a summary. Throws a DiskError.
void begin_generation(Disk& disk, const Sizes& sizes, ProgressFiles& progress, size_t slot,
                      uint32_t stamp, Bytes summary);

// Makes all progress files usable, at the start or after a failure. It waits for the disk.
struct ProgressRenewal {
  // Throws a DiskError. The newest file is not written over before another has the summary.
  void run(Disk& disk, ProgressFiles& progress, Bytes summary) const;

  Sizes sizes;
  uint32_t stamp = 0;
  bool must_sync = true;
};

}  // namespace shim::spool
