#pragma once

#include <array>
#include <mutex>

#include "producer/batch.h"

namespace shim {

// Reuses the memory of finished batches, up to a cap. It has a lock of its own, because the last
// reference to a batch may go on any thread, and it must outlive every batch.
class BatchPool {
 public:
  // An empty batch with room for about `bytes_expected`.
  BatchPtr take(size_t bytes_expected);

 private:
  static constexpr size_t kSmallestBytes = 512;
  static constexpr size_t kSizeClasses = 13;
  static constexpr size_t kIdleBytesMax = size_t{32} << 20;

  void give_back(std::unique_ptr<Batch> batch);

  std::mutex mutex_;
  std::array<std::vector<std::unique_ptr<Batch>>, kSizeClasses> idle_;  // By power of two.
  size_t idle_bytes_ = 0;
};

}  // namespace shim
