#pragma once

#include "producer/spool/store.h"

namespace shim::spool {

// Reads segments back and checks them, off the producer's lock and ahead of their use.
class ReadAhead {
 public:
  // What one read found.
  struct Part {
    uint64_t segment = 0;
    Serial end = 0;  // A message before this that is not among the frames is lost.
    size_t start_offset = 0;
    Buffer bytes;
    FrameScan scan;
    size_t taken = 0;  // Of the frames.
  };

  ReadAhead(Context& context, Contents& contents);

  // Reading goes on from there. No read may be under way.
  void seek(Position position) { next_ = position; }

  // Reads on, as far as the message before `end`.
  void want(Serial end);

  // Null until the next has been read.
  Part* front() const { return parts_.empty() ? nullptr : parts_.front().get(); }
  void pop();

  // Drops what has been read, and its memory.
  void clear();

  // For a frame of `front` that is sound, and yet no message.
  void report_malformed(Bytes body);

 private:
  void read();
  void accept(std::shared_ptr<Part> part, FramePlace end);
  void report_damage(uint64_t number, Extent extent);

  Context& context_;
  Contents& contents_;
  Position next_;
  Serial wanted_until_ = 0;
  bool is_reading_ = false;
  bool has_complained_ = false;
  std::deque<std::shared_ptr<Part>> parts_;
  Buffer spare_;
  Timer timer_;
};

}  // namespace shim::spool
