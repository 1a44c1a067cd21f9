// Reads a spool's messages without its lock, and changes nothing.
#pragma once

#include "producer/spool/replay/loaded_section.h"
#include "producer/spool/store/contents.h"

namespace shim::spool {

// Which of a spool's messages are meant.
struct Selection {
  bool waiting = false;
  bool failed = false;
  std::optional<std::string> topic;
};

// A view, which lasts until the next message is asked for.
struct InspectedMessage {
  // Whether a producer would drop the message unsent, for its own `message.timeout.ms`.
  bool is_expired(int64_t unix_ms) const {
    return stored.timeout_ms > 0 && stored.accepted_at_ms + stored.timeout_ms <= unix_ms;
  }

  Serial serial;
  std::string_view topic;
  StoredMessage stored;
  const FailureCause* failure;  // Null while the message waits.
};

// One pass over the messages in the order of acceptance, with one segment in memory at a time.
//
// A producer may remove, reuse and pack the files meanwhile. A message that stays in the spool
// throughout is given exactly once, and a message that comes or goes is given at most once.
// The methods throw a `std::runtime_error` that names the cause.
class Inspection {
 public:
  Inspection(std::shared_ptr<Disk> disk, Selection selection);

  // As the files were when last listed. Only until the pass has ended.
  const Contents& contents() const { return contents_; }

  // The cluster that the spool last sent to, or an empty string. Only until the pass has ended.
  std::string cluster_id() const;

  // Empty at the end.
  std::optional<InspectedMessage> next();

  // Damage inside a segment shows only when the pass reaches that segment.
  const std::vector<std::string>& damage() const { return damage_; }

 private:
  std::vector<std::string> read_stable_contents();
  bool is_selected(Serial serial) const;
  const FailureCause* failure_of(Serial serial) const;
  Serial first_selected(Serial from) const;
  bool read_next_section();
  int64_t count_missing() const;
  bool has_file_changed(const Segment& segment) const;

  const std::shared_ptr<Disk> disk_;
  const Selection selection_;
  Contents contents_;
  std::vector<std::pair<Serial, const FailureCause*>> failures_;  // By the end of each range.
  std::vector<std::string> damage_;
  Serial unread_from_ = 0;
  Serial end_ = 0;  // Without an end, a pass beside a fast producer would go on for ever.
  std::optional<LoadedSection> section_;
  size_t next_entry_ = 0;
};

}  // namespace shim::spool
