#include "runtime/batch_pool.h"

#include <bit>
#include <ranges>

namespace shim {
namespace {

constexpr size_t kTicketsMin = 8;

// Above this much idle memory, a batch of a new size replaces others.
constexpr size_t kMisfitBytesMax = size_t{16} << 20;

constexpr Micros kTrimInterval = 250 * kMillisecond;

size_t footprint(const Batch& batch) {
  return sizeof(Batch) + batch.records.capacity() + batch.compressed.capacity() +
         batch.tickets.capacity() * sizeof(Ticket);
}

void clear_keeping_memory(Batch& batch) {
  Batch fresh;
  fresh.records.swap(batch.records);
  fresh.compressed.swap(batch.compressed);
  fresh.tickets.swap(batch.tickets);
  batch = std::move(fresh);
  batch.records.clear();
  batch.compressed.clear();
  batch.tickets.clear();
}

}  // namespace

BatchPtr BatchPool::take(size_t bytes_expected) {
  const size_t size_class = std::min<size_t>(
      std::bit_width((std::max<size_t>(bytes_expected, 1) - 1) / kSmallestBytes), kSizeClasses - 1);
  std::unique_ptr<Batch> batch;
  {
    const std::lock_guard lock(mutex_);
    // A batch that outgrew its class comes back in a higher one.
    for (size_t i = size_class; !batch && i < std::min(size_class + 3, kSizeClasses); i++) {
      if (idle_[i].empty()) continue;
      batch = std::move(idle_[i].back());
      idle_[i].pop_back();
      idle_bytes_ -= footprint(*batch);
    }
    if (!batch) make_way_for(kSmallestBytes << size_class);
    unneeded_bytes_ = std::min(unneeded_bytes_, idle_bytes_);
    taken_ = trim_due_ = true;
  }
  timer_.set_no_later_than(now_ + kTrimInterval);
  if (!batch) {
    batch = std::make_unique<Batch>();
    batch->records.reserve(kSmallestBytes << size_class);
    batch->tickets.reserve(kTicketsMin);
  }
  return {batch.release(), [this](Batch* done) { give_back(std::unique_ptr<Batch>(done)); }};
}

// Batch sizes drift with the load, and otherwise every class would keep all that it ever needed.
void BatchPool::make_way_for(size_t bytes) {
  const auto capacity_of = [](const auto& batches) {
    return batches.empty() ? 0 : batches.size() * batches.back()->records.capacity();
  };
  const size_t target = std::max(kMisfitBytesMax, idle_bytes_ - std::min(idle_bytes_, bytes));
  free_down_to(target, *std::ranges::max_element(idle_, {}, capacity_of));
}

void BatchPool::free_down_to(size_t target, std::vector<std::unique_ptr<Batch>>& batches) {
  for (; idle_bytes_ > target && !batches.empty(); batches.pop_back())
    idle_bytes_ -= footprint(*batches.back());
}

void BatchPool::give_back(std::unique_ptr<Batch> batch) {
  const size_t size_class = std::bit_width(batch->records.capacity() / kSmallestBytes) - 1;
  if (size_class >= kSizeClasses) return;
  clear_keeping_memory(*batch);
  const std::lock_guard lock(mutex_);
  if (!trim_due_ && idle_bytes_ + footprint(*batch) > kKeptBytes) return;
  idle_bytes_ += footprint(*batch);
  idle_[size_class].push_back(std::move(batch));
}

void BatchPool::trim() {
  const std::lock_guard lock(mutex_);
  // Not all at once: freeing takes time too, and this holds the producer's lock.
  const size_t target = std::max(kKeptBytes, idle_bytes_ - unneeded_bytes_ / 4);
  for (auto& batches : idle_ | std::views::reverse) free_down_to(target, batches);
  unneeded_bytes_ = idle_bytes_;
  trim_due_ = std::exchange(taken_, false) || idle_bytes_ > kKeptBytes;
  if (trim_due_) timer_.set(now_ + kTrimInterval);
}

size_t BatchPool::idle_bytes() {
  const std::lock_guard lock(mutex_);
  return idle_bytes_;
}

}  // namespace shim
