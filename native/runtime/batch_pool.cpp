#include "runtime/batch_pool.h"

#include <bit>
#include <ranges>

namespace shim {
namespace {

constexpr size_t kMegabyte = size_t{1} << 20;
constexpr size_t kSmallestBytes = 512;
constexpr size_t kTicketsMin = 8;

// The budget is twice the queue's limit plus this, for tickets, keys, headers and unfilled room.
constexpr size_t kSlackBytes = 16 * kMegabyte;

// The pool keeps at most this much more than 125% of the most that was in use at once.
constexpr size_t kSpareBytes = 4 * kMegabyte;

// Under a smaller budget, buffers are placed apart, as large batches would leave holes in the heap.
constexpr size_t kRoomyBudgetBytes = 256 * kMegabyte;

// Enough for a full ring and V8's young objects, after glibc has taken 64 MB at once.
constexpr size_t kHeadroomBytes = 128 * kMegabyte;
constexpr size_t kProofStepBytes = 4 * kMegabyte;

constexpr Micros kTrimInterval = 250 * kMillisecond;
constexpr size_t kTrimBytesMin = kMegabyte / 4;

void clear_keeping_memory(Batch& batch) {
  Batch fresh;
  fresh.records.swap(batch.records);
  fresh.compressed.swap(batch.compressed);
  fresh.tickets.swap(batch.tickets);
  fresh.held_values.swap(batch.held_values);
  fresh.summaries.swap(batch.summaries);
  fresh.serials.swap(batch.serials);
  batch = std::move(fresh);
  batch.records.clear();
  batch.compressed.clear();
  batch.tickets.clear();
  batch.held_values.clear();
  batch.summaries.clear();
  batch.serials.clear();
}

}  // namespace

BatchPool::BatchPool(Timers& timers, const Instant& now, const Settings& settings,
                     std::function<void()> on_shrunk)
    : now_(now),
      budget_(2 * static_cast<size_t>(settings.queue_bytes_max) + kSlackBytes),
      system_has_(settings.system_has),
      on_shrunk_(std::move(on_shrunk)),
      timer_(timers, [this] { trim(); }),
      proven_bytes_(kProofStepBytes) {}

BatchPtr BatchPool::take(size_t bytes_needed, size_t bytes_hoped, int64_t queued_bytes) {
  timer_.set_no_later_than(now_ + kTrimInterval);
  const auto queued = static_cast<size_t>(queued_bytes);
  const size_t unfilled_max = std::min(budget_ / 6, kSlackBytes + queued);
  const bool generous = used_bytes_ + bytes_hoped <= queued + unfilled_max;
  const size_t bytes = std::max({bytes_needed, generous ? bytes_hoped : 0, kSmallestBytes});
  const size_t size_class =
      std::min<size_t>(std::bit_width((bytes - 1) / kSmallestBytes), kSizeClasses - 1);
  std::unique_ptr<Batch> batch = take_idle(size_class);
  if (!batch) {
    batch = std::make_unique<Batch>();
    if (budget_ < kRoomyBudgetBytes) {
      batch->records = Buffer(Buffer::Placement::Apart);
      batch->compressed = Buffer(Buffer::Placement::Apart);
    }
    batch->records.reserve(std::max(kSmallestBytes << size_class, bytes_needed));
    batch->tickets.reserve(kTicketsMin);
  }
  batch->meter = &used_bytes_;
  batch->update_meter();
  return {batch.release(), [this](Batch* done) { give_back(std::unique_ptr<Batch>(done)); }};
}

std::unique_ptr<Batch> BatchPool::take_idle(size_t size_class) {
  // A batch that outgrew its size class was returned to a higher class.
  const size_t end = std::min(size_class + (is_tight() ? 1 : 3), kSizeClasses);
  std::unique_ptr<Batch> batch;
  const std::lock_guard lock(mutex_);
  for (size_t i = size_class; !batch && i < end; i++) {
    if (idle_[i].empty()) continue;
    batch = std::move(idle_[i].back());
    idle_[i].pop_back();
    idle_bytes_ -= batch->footprint();
  }
  if (!batch) make_way_for(kSmallestBytes << size_class);
  free_outgrown();
  unneeded_bytes_ = std::min(unneeded_bytes_, idle_bytes_);
  peak_bytes_ = std::max(peak_bytes_, used_bytes_ + idle_bytes_);
  taken_ = trim_due_ = true;
  return batch;
}

void BatchPool::tighten(Buffer Batch::* part, Batch& batch) const {
  Buffer& buffer = batch.*part;
  if (is_tight() && buffer.capacity() > buffer.size() + buffer.size() / 4 + kSmallestBytes)
    buffer.shrink_to_fit();
  batch.update_meter();
}

bool BatchPool::prove_headroom() {
  if (!system_has_(kHeadroomBytes)) return false;
  proven_bytes_ = used_bytes_ + kProofStepBytes;
  return true;
}

// Frees idle batches before a new batch is allocated. Batch sizes drift with the load, and
// otherwise every size class would keep all the memory that it ever needed.
void BatchPool::make_way_for(size_t bytes) {
  const size_t replaced = std::max(kSlackBytes, idle_bytes_ - std::min(idle_bytes_, bytes));
  free_down_to(std::min(replaced, idle_max() - std::min(idle_max(), bytes)));
}

// A batch grows without asking the pool, so without this limit every idle batch would become large.
void BatchPool::free_outgrown() {
  const size_t used = used_bytes_;
  busiest_bytes_ = std::max(busiest_bytes_, used);
  free_down_to(busiest_bytes_ + busiest_bytes_ / 4 + kSpareBytes - used);
}

void BatchPool::free_down_to(size_t target) {
  const auto capacity_of = [](const Batches& batches) {
    return batches.empty() ? 0 : batches.size() * batches.back()->records.capacity();
  };
  while (idle_bytes_ > target)
    free_down_to(target, *std::ranges::max_element(idle_, {}, capacity_of));
}

void BatchPool::free_down_to(size_t target, Batches& batches) {
  for (; idle_bytes_ > target && !batches.empty(); batches.pop_back())
    idle_bytes_ -= batches.back()->footprint();
}

void BatchPool::give_back(std::unique_ptr<Batch> batch) noexcept {
  used_bytes_ -= batch->metered_bytes;
  const size_t capacity = batch->records.capacity();
  if (capacity < kSmallestBytes || capacity >= kSmallestBytes << kSizeClasses) return;
  clear_keeping_memory(*batch);
  const size_t bytes = batch->footprint();
  const std::lock_guard lock(mutex_);
  if (!trim_due_ || idle_bytes_ + bytes > idle_max()) return;
  try {
    idle_[std::bit_width(capacity / kSmallestBytes) - 1].push_back(std::move(batch));
  } catch (const std::bad_alloc&) {
    return;
  }
  idle_bytes_ += bytes;
}

void BatchPool::trim() {
  const std::lock_guard lock(mutex_);
  // Memory is freed in steps, as freeing takes time and this runs under the producer's lock.
  const size_t surplus = std::min(unneeded_bytes_, std::max(unneeded_bytes_ / 8, kTrimBytesMin));
  const size_t target = idle_bytes_ - surplus;
  for (Batches& batches : idle_ | std::views::reverse) free_down_to(target, batches);
  unneeded_bytes_ = idle_bytes_;
  const size_t total_bytes = used_bytes_ + idle_bytes_;
  busiest_bytes_ = std::min(busiest_bytes_, total_bytes);
  proven_bytes_ = std::min(proven_bytes_, total_bytes + kProofStepBytes);
  trim_due_ = std::exchange(taken_, false) || idle_bytes_ > 0;
  if (trim_due_) timer_.set(now_ + kTrimInterval);
  if ((surplus == 0 || idle_bytes_ == 0) && peak_bytes_ >= 4 * total_bytes + kMegabyte) {
    peak_bytes_ = total_bytes;
    on_shrunk_();
  }
}

void BatchPool::check_invariants() const {
  const std::lock_guard lock(mutex_);
  size_t bytes = 0;
  for (const Batches& batches : idle_) {
    for (const auto& batch : batches) bytes += batch->footprint();
  }
  SHIM_ASSERT(bytes == idle_bytes_);
}

size_t BatchPool::idle_bytes() const {
  const std::lock_guard lock(mutex_);
  return idle_bytes_;
}

}  // namespace shim
