#pragma once

#include <array>
#include <atomic>

#include "producer/producer.h"

namespace shim {

// A ring in which a handle leaves small messages without a native call. `lib/binding/ring.ts`
// writes it. Positions only grow during a lease, and are taken modulo the ring's size.
struct LaneMemory {
  static constexpr int32_t kClosed = 0;
  static constexpr int32_t kRingBytes = 8 << 20;
  // Of a key, value and headers together.
  static constexpr int32_t kContentBytesMax = 4096;

  // Its value, key and headers follow it, padded to a multiple of eight bytes.
  struct Entry {
    double token;
    int32_t partition;
    uint16_t ticket_flags;
    uint16_t header_count;
    int16_t value_length;
    int16_t key_length;
    uint32_t header_bytes;
  };

  // Where the next entry goes. The handle moves it by compare-and-swap, so a message is either in
  // before the lane closes or refused by it.
  std::atomic<int32_t> tail;
  int32_t written;  // How many entries the lease has had. The handle counts them.
  // The terms of the lease: entries belong to this topic, and keep within limits that only grow.
  std::atomic<int32_t> end;
  std::atomic<int32_t> written_max;
  int32_t topic;
  int32_t partition_count;
  // The handle sets this for a message that would have taken the lane, had it been open.
  int32_t wanted;
  std::array<int32_t, 25> unused;

  // An entry that starts near the end runs on past it, so none is ever in two pieces.
  alignas(Entry) std::array<uint8_t, kRingBytes + sizeof(Entry) + kContentBytesMax> ring;

  uint8_t* at(int32_t position) { return ring.data() + (position & (kRingBytes - 1)); }
};
static_assert(offsetof(LaneMemory, ring) == 128);

// In a burst, leases one handle the right to have its next messages accepted unseen.
//
// A user's call must `close` the lane first, so none sees the queue without those messages. The
// driver leaves it open and calls `sweep`, so that it encodes while the handle goes on writing.
// After any change it must call `close_if_broken`, before a handle can learn of that change.
class ExpressLane {
 public:
  // How often the driver must sweep. Messages get the time of the sweep before them.
  static constexpr Micros kSweepInterval = kMillisecond;

  // Call after accepting `message`, with the lane closed. True if it is now open.
  bool lease(Producer& producer, LaneMemory& memory, Topic& topic, const Message& message,
             int64_t wall_clock_ms);

  bool is_open() const { return memory_ != nullptr; }

  // Queues what the lane holds, and renews the lease if the burst goes on.
  void sweep(Producer& producer, Instant now, int64_t wall_clock_ms);

  // Closes the lane, and queues what it holds.
  void close(Producer& producer) {
    if (is_open()) take_entries(producer, memory_->tail.exchange(LaneMemory::kClosed), true);
  }

  // Closes it if the producer would no longer accept all that the lease allows.
  void close_if_broken(Producer& producer) {
    if (is_open() && !terms_hold(producer)) close(producer);
  }

  // Whether the lane is open, or likely to be before long.
  bool in_burst(Instant now) const { return is_open() || now < burst_until_; }

 private:
  bool terms_hold(Producer& producer) const;
  bool extend(Producer& producer, LaneMemory& memory) const;
  void take_entries(Producer& producer, int32_t tail, bool last);
  void count_towards_burst(int64_t messages, Instant now);

  LaneMemory* memory_ = nullptr;  // Null while closed.
  int32_t head_ = 0;              // The first entry that is not queued yet.
  int32_t taken_ = 0;             // How many entries came before it.
  Topic* topic_ = nullptr;
  int32_t partition_count_ = 0;
  Message common_;  // What the messages since the last sweep share.

  Instant window_end_ = 0;
  int64_t window_messages_ = 0;
  Instant burst_until_ = 0;
};

}  // namespace shim
