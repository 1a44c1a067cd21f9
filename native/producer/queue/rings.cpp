#include "producer/queue/rings.h"

#include <cmath>

#include "producer/queue/front_stage.h"
#include "runtime/prefetch.h"

namespace shim {
namespace {

// A lease ends here, well before its positions would overflow.
constexpr int32_t kLastPosition = 1 << 30;

constexpr int32_t kPrefetchAhead = 2048;

constexpr int32_t kGrowth = 4;
constexpr Micros kShrinkAfter = 2 * kSecond;

}  // namespace

void set_headers(Record& record, Bytes count_and_headers) {
  record.headers = count_and_headers;
  record.header_count = static_cast<int32_t>(unzigzag(take_varint(record.headers).value_or(0)));
}

Rings::Rings(ProducerContext& context, Topics& topics, Intake& intake, Sender& sender)
    : context_(context),
      topics_(topics),
      intake_(intake),
      sender_(sender),
      pace_(context.settings),
      shrink_timer_(context.timers, [this] { shrink_idle(); }) {}

void Rings::use(HandleId handle, Ring ring) {
  SHIM_ASSERT(!is_leased_);
  if (handle >= rings_.size()) rings_.resize(handle + 1);
  if (ring.bytes > 0) shrink_timer_.set_no_later_than(context_.now + kShrinkAfter);
  rings_[handle] = {ring, context_.now};
  ring.control->bytes_wanted = ring.bytes;
}

void Rings::forget(HandleId handle) {
  // Entries are left only after a breakdown with no memory even to report them. The ring's memory
  // is about to be freed, so their messages are taken off the counts.
  for (Arrival arrival; handle == leaseholder_ && head_ < tail_;) {
    head_ = read_leased(head_, arrival);
    const Load load = load_of(arrival.message);
    context_.handles.admit(handle, {-load.messages, -load.bytes});
  }
  if (handle < rings_.size()) rings_[handle] = {};
}

// Gives where the entry ends.
inline const uint8_t* Rings::read(const uint8_t* at, HandleId sender, Arrival& arrival) const {
  const auto& entry = *reinterpret_cast<const Entry*>(at);
  arrival.topic = topics_.find(entry.topic);
  Message& message = arrival.message;
  message.partition = entry.partition;
  message.timestamp_ms = static_cast<int64_t>(entry.timestamp_ms);
  message.enqueued_at = context_.now;
  message.ticket = {entry.token, 0, sender, entry.ticket_flags};
  Record& record = message.record;
  record.value = {at + sizeof(Entry), entry.value_length};
  record.key = {record.value.data + record.value.size(), entry.key_length};
  const uint8_t* headers = record.key.data + record.key.size();
  set_headers(record, {headers, entry.header_bytes});
  return headers + entry.header_bytes;
}

// Gives the position of the next entry.
inline int32_t Rings::read_leased(int32_t position, Arrival& arrival) {
  const uint8_t* at = leased_ring().at(position);
  const uint8_t* end = read(at, leaseholder_, arrival);
  if (leased_for_ == Pace::Kind::Steady) {
    const double written_at = reinterpret_cast<const Entry*>(at)->written_at_ms * kMillisecond;
    arrival.message.enqueued_at = std::min<Instant>(context_.now, std::llround(written_at));
  }
  return position + static_cast<int32_t>((end - at + 7) & ~7);
}

Code Rings::submit(HandleId handle, const LargeContent* large, int64_t wall_clock_ms,
                   bool& accepted) {
  SHIM_ASSERT(!is_leased_);
  const HandleRing& ring = rings_[handle];
  Arrival arrival;
  const uint8_t* entry = ring.memory + ring.control->submitted_at;
  read(entry, handle, arrival);
  if (large != nullptr) arrival.message.record = large->record;
  if (reinterpret_cast<const Entry*>(entry)->timestamp_ms == 0)
    arrival.message.timestamp_ms = wall_clock_ms;
  if (const Code refusal = intake_.refusal_with_topic(arrival); refusal != Code::NoError)
    return refusal;
  // A ring is only memory, so with a spool there is no lease.
  if (context_.front != nullptr) return context_.front->submit(arrival, wall_clock_ms, accepted);
  if (large != nullptr && large->loan) intake_.borrow(arrival, large->loan);
  size_t placed = 0;
  try {
    intake_.place({&arrival, 1}, placed);
  } catch (const std::bad_alloc&) {
    if (placed == 0) return Code::LocalCritSysResource;
    accepted = true;
    throw;
  }
  accepted = true;
  const Topic& topic = *arrival.topic;
  ring.control->topics_revision = topics_.revision();
  ring.control->partition_count = Intake::is_ready(topic) ? topic.partition_count : 0;
  if (large == nullptr) pace_.count(context_.now, 1);
  if (pace() != Pace::Kind::Sparse) offer_lease(handle);
  return Code::NoError;
}

// At a steady rate a sweep comes just before lingering batches leave, so one wake serves both.
Instant Rings::plan_sweep(Pace::Kind pace) {
  if (pace == Pace::Kind::Sparse) return kNever;
  if (pace == Pace::Kind::Burst) return context_.now + Pace::kWindow;
  return sender_.plan_departure(context_.now + pace_.steady_interval());
}

void Rings::offer_lease(HandleId handle) {
  const Settings& settings = context_.settings;
  HandleRing& ring = rings_[handle];
  RingControl& control = *ring.control;
  if (control.partition_count == 0) return;
  control.bytes_wanted = std::clamp(ring.outgrown ? kGrowth * ring.bytes : ring.bytes,
                                    settings.ring.bytes_min, settings.ring.bytes_max);
  if (control.bytes_wanted != ring.bytes) return;
  leaseholder_ = handle;
  head_ = tail_ = ring.bytes;
  taken_ = control.written = 0;
  if (!lease_is_valid() || !extend()) return;
  control.content_bytes_max = static_cast<int32_t>(
      std::min<size_t>(Entry::kContentBytesMax, settings.message_bytes_max - kRecordOverheadMax));
  leased_for_ = pace();
  control.is_steady = leased_for_ == Pace::Kind::Steady ? 1 : 0;
  next_sweep_ = std::min(next_sweep_, plan_sweep(leased_for_));
  ring.leased_at = context_.now;
  shrink_timer_.set_no_later_than(context_.now + kShrinkAfter);
  is_leased_ = true;
  control.tail = head_;
}

bool Rings::lease_is_valid() const {
  return leased_ring().control->topics_revision == topics_.revision() &&
         intake_.refusal({}) == Code::NoError;
}

// Lets entries reach as far past `head_` as the ring, the queue and memory have room for.
bool Rings::extend() {
  const Settings& settings = context_.settings;
  const Load queued = context_.handles.queued();
  const auto room = static_cast<int64_t>(context_.pool.room());
  const int64_t ring_bytes = leased_ring().bytes;
  // Safe bounds: an entry is larger than its value, a batch may be half empty, and each entry may
  // open a new batch.
  const int64_t bytes = std::min({ring_bytes, settings.queue_bytes_max - queued.bytes, room / 2});
  const int64_t messages = std::min({ring_bytes, settings.queue_messages_max - queued.messages,
                                     room / static_cast<int64_t>(BatchPool::kBatchBytesMin)});
  if (bytes <= 0 || messages <= 0 || head_ >= kLastPosition || !context_.pool.has_headroom())
    return false;
  leased_ring().control->end = head_ + static_cast<int32_t>(bytes);
  leased_ring().control->written_max = taken_ + static_cast<int32_t>(messages);
  return true;
}

void Rings::sweep() {
  if (next_sweep_ == kNever) return;
  if (is_leased_) {
    take(leased_ring().control->tail, false);
    leased_ring().leased_at = context_.now;
    if (pace() != leased_for_ || !lease_is_valid() || !extend()) end_lease();
  }
  // Sweeps go on without a lease, as the next produce call is likely to get another.
  next_sweep_ = plan_sweep(is_leased_ ? leased_for_ : pace());
  // A lease keeps its handle's process alive, so the handle must learn that the leases are over.
  if (next_sweep_ == kNever) context_.signal();
}

void Rings::take(int32_t tail, bool last) {
  tail_ = tail;
  is_leased_ = !last;
  // The process may have been paused since the driver read the clock, and no deadline may be early.
  context_.now = std::max(context_.now, context_.settings.clock());
  context_.handles.release_served(leaseholder_);
  leased_ring().outgrown |= tail - head_ > leased_ring().bytes / 2;

  std::array<Arrival, Intake::kGroupMax> group;
  std::array<int32_t, Intake::kGroupMax + 1> starts;
  while (head_ < tail) {
    size_t count = 0;
    for (starts[0] = head_; count < group.size() && starts[count] < tail; count++) {
      const int32_t at = starts[count];
      const int32_t next = starts[count + 1] = read_leased(at, group[count]);
      // Each entry says where the next is, so their cache misses would come one at a time. The end
      // is left alone, as the handle is still writing there.
      if (tail - next > 2 * kPrefetchAhead)
        prefetch(leased_ring().at(at + kPrefetchAhead), static_cast<size_t>(next - at));
    }
    size_t placed = 0;
    try {
      intake_.place({group.data(), count}, placed);
    } catch (const std::bad_alloc&) {
      head_ = starts[placed];
      throw;
    }
    head_ = starts[count];
    taken_ += static_cast<int32_t>(count);
    if (leased_for_ == Pace::Kind::Burst) {
      pace_.count(context_.now, static_cast<int64_t>(count));
    } else {
      for (size_t i = 0; i < count; i++) pace_.count(group[i].message.enqueued_at, 1);
    }
  }
  if (!lease_is_valid()) intake_.resolve_waiting();
}

void Rings::end_lease_at_breakdown() noexcept {
  if (std::exchange(is_leased_, false)) {
    tail_ = leased_ring().control->tail.exchange(0);
    context_.handles.release_served(leaseholder_);
  }
  next_sweep_ = kNever;
  Arrival arrival;
  for (int32_t at = head_; at < tail_;) {
    at = read_leased(at, arrival);
    context_.handles.admit(leaseholder_, load_of(arrival.message));
  }
}

void Rings::unload_after_breakdown() {
  for (Arrival arrival; head_ < tail_;) {
    const int32_t next = read_leased(head_, arrival);
    intake_.wait(*arrival.topic, arrival.message);
    head_ = next;
  }
}

void Rings::check_invariants() const {
  SHIM_ASSERT(head_ == tail_);
  for (size_t handle = 0; handle < rings_.size(); handle++) {
    const RingControl* control = rings_[handle].control;
    const bool has_lease = is_leased_ && handle == leaseholder_;
    SHIM_ASSERT(has_lease == (control != nullptr && control->tail != 0));
  }
  if (!is_leased_) return;
  const RingControl& control = *leased_ring().control;
  SHIM_ASSERT(head_ <= control.tail && control.tail - head_ <= leased_ring().bytes);
  SHIM_ASSERT(taken_ <= control.written);
  SHIM_ASSERT(next_sweep_ <= context_.now + std::max(Pace::kWindow, pace_.steady_interval()));
}

void Rings::shrink_idle() {
  for (const HandleRing& ring : rings_) {
    if (ring.bytes == 0 || ring.control->bytes_wanted == 0) continue;
    if (context_.now < ring.leased_at + kShrinkAfter) {
      shrink_timer_.set_no_later_than(ring.leased_at + kShrinkAfter);
    } else {
      ring.control->bytes_wanted = 0;
      context_.signal();
    }
  }
}

}  // namespace shim
