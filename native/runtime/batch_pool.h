#pragma once

#include <array>
#include <mutex>

#include "runtime/batch.h"
#include "runtime/timers.h"

namespace shim {

// Reuses the memory of finished batches. Fresh memory costs a page fault every 4 kB, so a busy
// pool keeps all that it is given, and lets go by degrees of what it turns out not to need.
//
// It has a lock of its own, because the last reference to a batch may go on any thread, and it
// must outlive every batch.
class BatchPool {
 public:
  // What a pool keeps for as long as it lives.
  static constexpr size_t kKeptBytes = size_t{32} << 20;

  BatchPool(Timers& timers, const Instant& now) : now_(now), timer_(timers, [this] { trim(); }) {}

  // An empty batch with room for about `bytes_expected`. Needs the producer's lock.
  BatchPtr take(size_t bytes_expected);

  size_t idle_bytes();

 private:
  static constexpr size_t kSmallestBytes = 512;
  static constexpr size_t kSizeClasses = 13;

  void make_way_for(size_t bytes);
  void free_down_to(size_t target, std::vector<std::unique_ptr<Batch>>& batches);
  void give_back(std::unique_ptr<Batch> batch);
  void trim();

  const Instant& now_;
  Timer timer_;

  std::mutex mutex_;
  std::array<std::vector<std::unique_ptr<Batch>>, kSizeClasses> idle_;  // By power of two.
  size_t idle_bytes_ = 0;
  size_t unneeded_bytes_ = 0;  // The least that has been idle since the last trim.
  bool taken_ = false;         // Since the last trim.
  bool trim_due_ = false;
};

}  // namespace shim
