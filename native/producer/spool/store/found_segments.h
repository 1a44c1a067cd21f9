#pragma once

#include "producer/spool/store/found_progress.h"

namespace shim::spool {

// Fills a spool's table of segments from its files, when it is opened, and says what is missing.
// Every message that it finds is unsettled.
class FoundSegments {
 public:
  FoundSegments(Contents& contents, const std::vector<FileInfo>& files,
                const FoundProgress& progress);

  bool has_version_2_messages() const { return has_version_2_messages_; }

 private:
  struct Found {
    Segment segment;
    Ranges serials;
    bool has_header = false;
    bool is_unsealed = false;
    std::optional<size_t> torn_at;
  };

  Found read(uint64_t name_number, const FileInfo& file);
  bool read_serial_list(Found& found);
  void scan(Found& found);
  void add(Found found);
  int64_t count_lost_after(const Segment& segment) const;
  void set_aside_if_needed(const Found& found);
  void report_missing();
  void report_missing(Range range);

  Contents& contents_;
  Disk& disk_;
  const FoundProgress& progress_;
  Buffer buffer_;
  uint64_t last_begun_ = 0;  // The newest segment that is known to have been written to.
  bool has_version_2_messages_ = false;
};

}  // namespace shim::spool
