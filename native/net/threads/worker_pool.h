#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "codec/codec.h"
#include "runtime/command.h"

namespace shim {

// Does slow work beside the IO thread, so that no broker's requests wait for that work. Threads
// start as they are
// needed. Only the IO thread calls it.
class WorkerPool {
 public:
  struct Job {
    std::variant<Compress, WriteStatistics> command;
    std::string statistics;  // Stays empty on failure.
  };

  // `on_done` runs on any thread, and never after `stop`.
  explicit WorkerPool(std::function<void()> on_done) : on_done_(std::move(on_done)) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() { stop(); }

  void submit(Job job);
  std::list<Job> take_done();

  // Waits only for the jobs that have begun.
  void stop();

 private:
  bool add_thread();
  void work();

  std::function<void()> on_done_;
  std::optional<Compressor> own_compressor_;
  std::vector<std::thread> threads_;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable job_arrived_;
  std::list<Job> jobs_;  // A job moves between lists, which needs no allocation.
  std::list<Job> done_;
  size_t idle_threads_ = 0;
  bool stopping_ = false;
};

}  // namespace shim
