#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "runtime/command.h"

namespace shim {

// Waits for the disk in the IO thread's place, one job after another. It starts with its first job.
// Only the IO thread calls it.
class DiskThread {
 public:
  // `on_done` runs on any thread, and never after `stop`.
  explicit DiskThread(std::function<void()> on_done) : on_done_(std::move(on_done)) {}
  DiskThread(const DiskThread&) = delete;
  DiskThread& operator=(const DiskThread&) = delete;
  ~DiskThread() { stop(); }

  void submit(UseDisk job);
  void take_done(std::list<UseDisk>& out);

  // Waits only for the job that has begun.
  void stop();

 private:
  void work();
  void run_first(std::unique_lock<std::mutex>& lock);

  std::function<void()> on_done_;
  std::thread thread_;
  bool was_used_ = false;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable job_arrived_;
  std::list<UseDisk> jobs_;
  std::list<UseDisk> done_;
  bool stopping_ = false;
};

}  // namespace shim
