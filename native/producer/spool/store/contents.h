// What a spool's directory holds.
#pragma once

#include "producer/spool/format/progress_record.h"
#include "producer/spool/store/backlog_sample.h"

namespace shim::spool {

struct ProgressFile {
  std::string name;
  size_t bytes = 0;
  bool has_header = false;
  uint64_t generation = 0;  // 0 if it lacks the record that sums up all earlier files.
  std::shared_ptr<Mapping> mapping;
};

// One is written to, one is known to be synced, one is being synced, and one takes the next turn.
struct ProgressFiles {
  std::array<ProgressFile, 4> files;
  uint64_t last_generation = 0;
  size_t newest = 0;  // The file with the last summary.
  FramePlace end;     // Where its next record goes, if this producer began the file.
};

struct Contents {
  // All that is known, as a progress file's first record.
  ProgressRecord summary() const;

  std::shared_ptr<Disk> disk;
  SegmentTable segments;
  ProgressFiles progress;
  std::map<Serial, NumberedBatch> numbered;  // By first member.
  std::map<FailureCause, Ranges> failed;
  Serial next_serial = 0;
  uint64_t begun_segment = 0;
  uint64_t first_unsynced = 0;
  std::string cluster_id;

  // What the last producer left to clean up, and what must be reported.
  std::vector<uint64_t> unsealed;   // Segments whose files are yet to be cut and sealed.
  std::vector<FileInfo> leftovers;  // Files that hold no needed message.
  std::vector<FileInfo> replaced;   // Segments whose messages are also in a packed segment.
  std::vector<FileInfo> unusable;   // Damaged files that are no segment.
  std::vector<std::string> damage;
  std::vector<std::string> torn_tails;
  std::optional<DiskError> progress_failure;
  BacklogSample sample;  // Only `open_spool` takes it.
};

// Reads only headers, progress and the segments that were being written, and changes nothing.
// Throws a `std::runtime_error` that names the cause.
Contents read_contents(std::shared_ptr<Disk> disk);

// Throws if this release cannot read that version of the format.
void check_version(const Disk& disk, uint64_t version);

}  // namespace shim::spool
