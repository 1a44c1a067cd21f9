#pragma once

#include <list>

#include "producer/spool/replay/read_part.h"
#include "producer/spool/store/store.h"

namespace shim::spool {

// Reads segments back, one at a time and off the producer's lock, and keeps the last few.
class PartReader {
 public:
  using Parts = std::list<std::shared_ptr<ReadPart>>;

  struct Host {
    std::function<void(const Ranges&)> on_lost;  // A file lacks these messages.
    std::function<void()> on_idle;               // Another read may begin.
  };

  PartReader(Context& context, Store& store, Host host);

  // Null unless a part with that serial is kept.
  std::shared_ptr<ReadPart> find(Serial serial);
  bool has(Serial serial) const {
    return std::ranges::any_of(parts_, [serial](const auto& part) { return part->covers(serial); });
  }
  const Parts& parts() const { return parts_; }

  bool is_busy() const { return is_busy_; }

  // Begins to read the part with that message. True if `find` has it already.
  bool read(Serial serial);

  // Frees the parts that nothing has found since the last call.
  void drop_unused();
  void clear();

  // A read that is under way is ignored.
  void stop();

 private:
  void reuse_memory(ReadPart& part);
  bool copy_from_mapping(const Segment& segment, ReadPart& part) const;
  DiskFailure reason_to_read_again(const ReadPart& part);
  void accept(std::shared_ptr<ReadPart> part);
  Ranges lost_from(const Segment& segment, const ReadPart& part) const;
  void report_damage(Segment& segment, const ReadPart& part, int64_t lost);

  Context& context_;
  Store& store_;
  const Host host_;
  Parts parts_;  // The most recently used first.
  bool is_busy_ = false;
  bool has_complained_ = false;
  bool is_stopped_ = false;
  Timer retry_timer_;
};

}  // namespace shim::spool
