#pragma once

#include "producer/spool/store/packing.h"
#include "producer/spool/store/segment_files.h"

namespace shim::spool {

// Makes disk space follow what is unsettled. It replaces segments that are mostly settled with one
// file of their other messages, which keep their serials and so their order.
//
// The file is written and synced under a spare's name, and then takes the name of its first
// segment. The other segments' files go once that name is on the device. So at any moment, each
// message is in a file that the next producer will read.
class Packer {
 public:
  struct Host {
    // Whether the record with that receipt will last, so that the messages it settled may go.
    std::function<bool(uint64_t receipt)> is_durable;
    // Packing no longer holds the segment, whose messages may all have settled meanwhile.
    std::function<void(Segment&)> on_released;
  };

  Packer(Context& context, Contents& contents, const Sizes& sizes, SegmentFiles& files, Host host);

  // Call when a sealed segment has lost messages, or room has become short.
  void note_change();

  // Removes the file that is being written.
  void close();

 private:
  bool is_sparse(const Segment& segment) const;
  bool is_small(const Segment& segment) const;
  std::vector<uint64_t> choose();
  void start();
  void rename();
  void install();
  void give_up(bool has_disk_failed);
  void release_members_from(size_t first);

  Context& context_;
  Contents& contents_;
  const Sizes& sizes_;
  SegmentFiles& files_;
  const Host host_;

  std::shared_ptr<Packing> job_;
  std::vector<uint64_t> members_;
  Instant retry_at_ = 0;
  Timer timer_{context_.timers, [this] { start(); }};
};

}  // namespace shim::spool
