#include "net/disk/disk_thread.h"

#include <system_error>

namespace shim {

void DiskThread::submit(UseDisk job) {
  std::unique_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  was_used_ = true;
  try {
    if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
  } catch (const std::system_error&) {
    return run_first(lock);
  }
  lock.unlock();
  job_arrived_.notify_one();
}

void DiskThread::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    job_arrived_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    run_first(lock);
  }
}

void DiskThread::run_first(std::unique_lock<std::mutex>& lock) {
  UseDisk& job = jobs_.front();
  lock.unlock();
  std::exchange(job.work, nullptr)();
  lock.lock();
  done_.splice(done_.end(), jobs_, jobs_.begin());
  on_done_();
}

void DiskThread::take_done(std::list<UseDisk>& out) {
  if (!was_used_) return;
  const std::lock_guard lock(mutex_);
  out.splice(out.end(), done_);
}

void DiskThread::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  job_arrived_.notify_one();
  if (thread_.joinable()) thread_.join();
  jobs_.clear();
  done_.clear();
}

}  // namespace shim
