#pragma once

#include <array>
#include <mutex>

#include "runtime/batch.h"
#include "runtime/settings.h"
#include "runtime/timers.h"

namespace shim {

// Keeps the memory of batches within a budget, and reuses that memory. It counts capacity, not
// content.
//
// Fresh memory costs a page fault every 4 kB, so a busy pool keeps returned batches, and gradually
// frees those that stay idle. The last reference to a batch may be dropped on any thread, so the
// pool has a lock of its own and must outlive every batch. Its methods need the producer's lock.
class BatchPool {
 public:
  // The least that a batch takes, with its list node and the allocator's share.
  static constexpr size_t kBatchBytesMin = 1024;

  // `on_shrunk` runs once the pool has freed much, and has stopped freeing.
  BatchPool(Timers& timers, const Instant& now, const Settings& settings,
            std::function<void()> on_shrunk);

  // An empty batch. It has room for `bytes_hoped` only if the batches in use have little unfilled
  // room, compared with `queued_bytes`.
  BatchPtr take(size_t bytes_needed, size_t bytes_hoped = 0, int64_t queued_bytes = 0);

  // For a batch that has stopped growing and that no other thread can read: gives up its unused
  // room if memory is tight.
  void tighten(Buffer Batch::* part, Batch& batch) const;

  // What is left of the budget.
  size_t room() const { return budget_ - std::min<size_t>(budget_, used_bytes_); }

  // Whether the system has memory to spare beyond the pool's. Refusing messages before memory runs
  // out leaves enough to send and report the queued messages.
  bool has_headroom() { return used_bytes_ <= proven_bytes_ || prove_headroom(); }

  size_t used_bytes() const { return used_bytes_; }
  size_t idle_bytes() const;
  void check_invariants() const;

 private:
  using Batches = std::vector<std::unique_ptr<Batch>>;
  static constexpr size_t kSizeClasses = 13;

  bool is_tight() const { return used_bytes_ > budget_ / 4; }
  size_t idle_max() const { return budget_ / 2 - std::min<size_t>(budget_ / 2, used_bytes_); }
  bool prove_headroom();
  std::unique_ptr<Batch> take_idle(size_t size_class);
  void make_way_for(size_t bytes);
  void free_outgrown();
  void free_down_to(size_t target);
  void free_down_to(size_t target, Batches& batches);
  void give_back(std::unique_ptr<Batch> batch) noexcept;
  void trim();

  const Instant& now_;
  const size_t budget_;
  const std::function<bool(size_t)> system_has_;
  const std::function<void()> on_shrunk_;
  Timer timer_;
  size_t proven_bytes_;
  size_t peak_bytes_ = 0;  // Since `on_shrunk_` last ran.
  // The most that was in use at once. A trim lowers it to the pool's size.
  size_t busiest_bytes_ = 0;
  std::atomic<size_t> used_bytes_ = 0;

  mutable std::mutex mutex_;
  std::array<Batches, kSizeClasses> idle_;  // By power of two.
  size_t idle_bytes_ = 0;
  size_t unneeded_bytes_ = 0;  // The least that has been idle since the last trim.
  bool taken_ = false;         // Since the last trim.
  bool trim_due_ = false;
};

}  // namespace shim
