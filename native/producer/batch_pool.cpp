#include "producer/batch_pool.h"

#include <bit>

namespace shim {
namespace {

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
  }
  if (!batch) {
    batch = std::make_unique<Batch>();
    batch->records.reserve(kSmallestBytes << size_class);
  }
  return {batch.release(), [this](Batch* done) { give_back(std::unique_ptr<Batch>(done)); }};
}

void BatchPool::give_back(std::unique_ptr<Batch> batch) {
  const size_t size_class = std::bit_width(batch->records.capacity() / kSmallestBytes) - 1;
  if (size_class >= kSizeClasses) return;
  clear_keeping_memory(*batch);
  const std::lock_guard lock(mutex_);
  if (idle_bytes_ + footprint(*batch) > kIdleBytesMax) return;
  idle_bytes_ += footprint(*batch);
  idle_[size_class].push_back(std::move(batch));
}

}  // namespace shim
