#pragma once

#include <atomic>

#include "producer/producer.h"

namespace shim {

// Memory in which a handle leaves small messages without a native call. `lib/core/express-lane.ts`
// writes it.
struct LaneMemory {
  static constexpr int32_t kClosed = 0;
  static constexpr int32_t kEntriesAt = 64;
  static constexpr int32_t kBytes = 64 << 10;
  // Of a key, value and headers together.
  static constexpr int32_t kContentBytesMax = 4096;

  // Its value, key and headers follow it, padded to a multiple of eight bytes.
  struct Entry {
    double token;
    int32_t partition;
    int32_t ticket_flags;
    int32_t value_length;
    int32_t key_length;
    int32_t header_count;
    int32_t header_bytes;
  };

  // Where the next entry goes. The handle moves it by compare-and-swap, so a message is either in
  // before the lane closes or refused by it.
  std::atomic<int32_t> tail;
  // The terms of the lease: entries end by `end`, and belong to this topic.
  int32_t end;
  int32_t topic;
  int32_t partition_count;
  // The handle sets this for a message that would have taken the lane, had it been open.
  int32_t wanted;
};

// In a burst, leases one handle the right to have its next messages accepted unseen. That is safe
// because whoever takes the producer's lock calls `collect` first: nothing that could refuse a
// message changes while a lease is out, and nobody sees the queue without its messages.
class ExpressLane {
 public:
  // How soon the driver must call `collect`. The messages of a lease share its start as their time.
  static constexpr Micros kLease = kMillisecond;

  // Call after accepting `message`. True if the lane is now open.
  bool lease(Producer& producer, LaneMemory& memory, Topic& topic, const Message& message,
             int64_t wall_clock_ms);

  // Closes the lane, and queues what it holds.
  void collect(Producer& producer) {
    if (memory_ != nullptr) drain(producer);
  }

  // Whether another lease is likely before long.
  bool in_burst(Instant now) const { return now < burst_until_; }

 private:
  void drain(Producer& producer);
  void count_towards_burst(int64_t messages, Instant now);

  LaneMemory* memory_ = nullptr;  // Null while closed.
  Topic* topic_ = nullptr;
  Message common_;  // What the lease's messages share.

  Instant window_end_ = 0;
  int64_t window_messages_ = 0;
  Instant burst_until_ = 0;
};

}  // namespace shim
