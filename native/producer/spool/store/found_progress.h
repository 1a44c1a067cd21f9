#pragma once

#include "producer/spool/store/contents.h"

namespace shim::spool {

// What the progress files of a spool say, when it is opened.
class FoundProgress {
 public:
  // Fills in the progress files and their ranges.
  FoundProgress(Contents& contents, const std::vector<FileInfo>& files);

  bool has_records() const { return contents_.progress.last_generation > 0; }

  // The parts of the range that no record has settled.
  Ranges unsettled_within(Range range) const;

  // Gives the messages of the segments their states.
  void apply();

  // Call after `apply`. Each is silent if no message could repeat.
  void report_missing_files();
  void report_blank_files();  // Format 1 leaves a file blank until its first turn.

 private:
  struct Text {
    Buffer bytes;
    FileHeader header;
    bool exists = false;
    bool is_blank = false;
  };

  void read(size_t slot);
  void take_records(size_t slot);
  void take(ProgressRecord record);
  void note_used(Serial serial);
  void apply_numbers();
  void report(size_t slot, const char* what);

  Contents& contents_;
  std::array<Text, std::tuple_size_v<decltype(ProgressFiles::files)>> texts_;
  Ranges settled_;
  std::vector<FailedMessages> failed_;
  std::vector<NumberedBatch> numbered_;  // Oldest first.
};

}  // namespace shim::spool
