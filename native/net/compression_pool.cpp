#include "net/compression_pool.h"

#include <system_error>

namespace shim {
namespace {

constexpr unsigned kThreadsMax = 4;

// Compressing this little takes less time than waking a thread.
constexpr size_t kInPlaceBytesMax = 1024;

// On any failure the records go uncompressed, which every broker accepts.
void compress(Compressor& compressor, const Compress& job) {
  Batch& batch = *job.batch;
  try {
    if (compressor.compress(job.codec, job.level, batch.records.bytes(), batch.compressed)) return;
  } catch (const std::bad_alloc&) {
    batch.compressed = {};
  }
  batch.compressed.clear();
}

}  // namespace

void CompressionPool::submit(Compress job) {
  std::unique_lock lock(mutex_);
  const bool small = job.batch->records.size() <= kInPlaceBytesMax;
  if (!small && (idle_threads_ > jobs_.size() || add_thread() || !threads_.empty())) {
    jobs_.push_back(std::move(job));
    lock.unlock();
    return job_arrived_.notify_one();
  }
  lock.unlock();
  compress(own_compressor_, job);
  lock.lock();
  done_.push_back(std::move(job.batch));
}

bool CompressionPool::add_thread() {
  static const unsigned threads_max =
      std::clamp(std::thread::hardware_concurrency(), 1U, kThreadsMax);
  if (threads_.size() >= threads_max) return false;
  try {
    threads_.emplace_back([this] { work(); });
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

void CompressionPool::work() {
  Compressor compressor;
  std::unique_lock lock(mutex_);
  while (true) {
    idle_threads_++;
    job_arrived_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    idle_threads_--;
    if (stopping_) return;
    Compress job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    compress(compressor, job);
    lock.lock();
    done_.push_back(std::move(job.batch));
    if (done_.size() == 1) on_done_();
  }
}

std::vector<BatchPtr> CompressionPool::take_done() {
  const std::lock_guard lock(mutex_);
  return std::exchange(done_, {});
}

void CompressionPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  job_arrived_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  jobs_.clear();
  done_.clear();
}

}  // namespace shim
