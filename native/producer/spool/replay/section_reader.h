#pragma once

#include <list>

#include "producer/spool/replay/loaded_section.h"
#include "producer/spool/store/store.h"

namespace shim::spool {

// Reads segments back, one at a time and off the producer's lock, and keeps the last few.
class SectionReader {
 public:
  using Sections = std::list<std::shared_ptr<LoadedSection>>;

  struct Host {
    std::function<void(const Ranges&)> on_lost;  // A file lacks these messages.
    std::function<void()> on_idle;               // Another read may begin.
  };

  SectionReader(Context& context, Store& store, Host host);

  // Null unless a section with that serial is kept.
  std::shared_ptr<LoadedSection> find(Serial serial);
  bool has(Serial serial) const {
    return std::ranges::any_of(sections_,
                               [serial](const auto& section) { return section->covers(serial); });
  }
  const Sections& sections() const { return sections_; }

  bool is_busy() const { return is_busy_; }

  // Begins to read the section with that message. True if `find` has it already.
  bool read(Serial serial);

  // Frees the sections that nothing has found since the last call.
  void drop_unused();
  void clear();

  // A read that is under way is ignored.
  void stop();

 private:
  void reuse_memory(LoadedSection& section);
  bool copy_from_mapping(const Segment& segment, LoadedSection& section) const;
  DiskFailure reason_to_read_again(const LoadedSection& section);
  void accept(std::shared_ptr<LoadedSection> section);
  Ranges lost_from(const Segment& segment, const LoadedSection& section) const;
  void report_damage(Segment& segment, const LoadedSection& section, int64_t lost);

  Context& context_;
  Store& store_;
  const Host host_;
  Sections sections_;  // The most recently used first.
  bool is_busy_ = false;
  bool has_reported_error_ = false;
  bool is_stopped_ = false;
  Timer retry_timer_;
};

}  // namespace shim::spool
