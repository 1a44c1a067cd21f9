#include "net/threads/worker_pool.h"

#include <system_error>

namespace shim {
namespace {

constexpr unsigned kThreadsMax = 4;

// Compressing this little takes less time than waking a thread.
constexpr size_t kInPlaceBytesMax = 1024;

// A codec's working memory can be many megabytes.
constexpr std::chrono::seconds kCompressorKept{2};

// On any failure the records go uncompressed, which every broker accepts.
void run_job(WorkerPool::Job& job, std::optional<Compressor>& compressor) {
  const auto* compress = std::get_if<Compress>(&job.command);
  try {
    if (compress == nullptr) {
      job.statistics = std::get<WriteStatistics>(job.command).write();
      return;
    }
    if (!compressor) compressor.emplace();
    Batch& batch = *compress->batch;
    if (!compressor->compress(compress->codec, compress->level, batch.records.bytes(),
                              batch.compressed)) {
      batch.compressed.clear();
    }
  } catch (const std::bad_alloc&) {
    if (compress != nullptr) compress->batch->compressed.clear();
  }
}

}  // namespace

void WorkerPool::submit(Job job) {
  const auto* compress = std::get_if<Compress>(&job.command);
  const bool small = compress != nullptr && compress->batch->records.size() <= kInPlaceBytesMax;
  std::list<Job> own;
  own.push_back(std::move(job));
  std::unique_lock lock(mutex_);
  if (!small && (idle_threads_ > jobs_.size() || add_thread() || !threads_.empty())) {
    jobs_.splice(jobs_.end(), own);
    lock.unlock();
    return job_arrived_.notify_one();
  }
  lock.unlock();
  run_job(own.front(), own_compressor_);
  lock.lock();
  done_.splice(done_.end(), own);
}

bool WorkerPool::add_thread() {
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

void WorkerPool::work() {
  const auto is_wanted = [this] { return stopping_ || !jobs_.empty(); };
  std::optional<Compressor> compressor;
  std::unique_lock lock(mutex_);
  while (true) {
    idle_threads_++;
    if (!job_arrived_.wait_for(lock, kCompressorKept, is_wanted)) {
      compressor.reset();
      job_arrived_.wait(lock, is_wanted);
    }
    idle_threads_--;
    if (stopping_) return;
    std::list<Job> own;
    own.splice(own.end(), jobs_, jobs_.begin());
    lock.unlock();
    run_job(own.front(), compressor);
    lock.lock();
    done_.splice(done_.end(), own);
    if (done_.size() == 1) on_done_();
  }
}

std::list<WorkerPool::Job> WorkerPool::take_done() {
  const std::lock_guard lock(mutex_);
  return std::exchange(done_, {});
}

void WorkerPool::stop() {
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
