// Takes a directory for a spool, and finds out what the last producer left in it.
#pragma once

#include "producer/spool/progress_record.h"
#include "producer/spool/segment_table.h"
#include "runtime/settings.h"

namespace shim::spool {

struct ProgressFile {
  std::string name;
  uint64_t generation = 0;  // 0 if it lacks the record that sums up all earlier files.
  std::shared_ptr<Mapping> mapping;
};

// One is written to, one is known to be synced, one is being synced, and one takes the next turn.
using ProgressFiles = std::array<ProgressFile, 4>;

struct Contents {
  std::shared_ptr<Disk> disk;
  SegmentTable segments;
  ProgressFiles progress;
  uint64_t last_generation = 0;
  std::map<Serial, NumberedBatch> numbered;  // By first member.

  std::vector<uint64_t> unsealed;  // Segments whose files are yet to be cut and sealed.
  std::vector<FileInfo> spares;
  std::vector<std::string> damage;
  std::vector<std::string> torn_tails;
};

// It reads only headers, progress and the segments that were being written. Throws a
// `std::runtime_error` that names the cause, having changed no spool that it refuses.
Contents open_spool(std::shared_ptr<Disk> disk, const SpoolSettings& settings, int64_t process_id);

// Reads what can be read: a part that the device cannot give becomes zeros.
void salvage(Disk& disk, const std::string& name, Extent extent, Buffer& out);

std::string describe_damage(const Disk& disk, const std::string& name, Extent extent);

}  // namespace shim::spool
