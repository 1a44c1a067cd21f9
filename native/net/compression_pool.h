#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "codec/codec.h"
#include "runtime/command.h"

namespace shim {

// Compresses beside the IO thread, so that a slow codec delays no broker. Threads start as they are
// needed. Only the IO thread calls it.
class CompressionPool {
 public:
  // `on_done` runs on any thread, and never after `stop`.
  explicit CompressionPool(std::function<void()> on_done) : on_done_(std::move(on_done)) {}
  CompressionPool(const CompressionPool&) = delete;
  CompressionPool& operator=(const CompressionPool&) = delete;
  ~CompressionPool() { stop(); }

  void submit(Compress job);
  std::vector<BatchPtr> take_done();

  // Waits only for the batches that are being compressed now.
  void stop();

 private:
  bool add_thread();
  void work();

  std::function<void()> on_done_;
  Compressor own_compressor_;
  std::vector<std::thread> threads_;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable job_arrived_;
  std::deque<Compress> jobs_;
  std::vector<BatchPtr> done_;
  size_t idle_threads_ = 0;
  bool stopping_ = false;
};

}  // namespace shim
