#include "producer/queue/express_lane.h"

#include <algorithm>

#include "runtime/prefetch.h"

namespace shim {
namespace {

using Entry = LaneMemory::Entry;

// Fewer in a millisecond would not repay waking the driver that often.
constexpr int64_t kBurstMessages = 128;

// A lease ends here, well before its positions would overflow.
constexpr int32_t kLastPosition = 1 << 30;

constexpr int32_t kPrefetchAhead = 2048;

// Reads the entry at `position` into `message`, and gives the position of the next.
int32_t read_entry(LaneMemory& memory, int32_t position, Message& message) {
  const uint8_t* at = memory.at(position);
  const auto& entry = *reinterpret_cast<const Entry*>(at);
  Record& record = message.record;
  record.value = {at + sizeof(Entry), entry.value_length};
  record.key = {record.value.data + record.value.size(), entry.key_length};
  record.header_count = entry.header_count;
  record.headers = {record.key.data + record.key.size(), entry.header_bytes};
  message.partition = entry.partition;
  message.ticket.token = entry.token;
  message.ticket.flags = entry.ticket_flags;
  return position + static_cast<int32_t>((sizeof(Entry) + record.content_size() + 7) & ~size_t{7});
}

}  // namespace

void ExpressLane::count_towards_burst(int64_t messages, Instant now) {
  if (now >= window_end_) {
    window_end_ = now + kSweepInterval;
    window_messages_ = 0;
  }
  window_messages_ += messages;
  if (window_messages_ >= kBurstMessages) burst_until_ = now + 2 * kSweepInterval;
}

bool ExpressLane::terms_hold(Producer& producer) const {
  return topic_->partition_count == partition_count_ &&
         producer.intake().would_place(*topic_, LaneMemory::kContentBytesMax);
}

// Lets entries reach as far past `head_` as the ring and the queue have room for.
bool ExpressLane::extend(Producer& producer, LaneMemory& memory) const {
  const Settings& settings = producer.context().settings;
  const Load queued = producer.mailboxes().queued();
  // An entry is larger than its value, so this keeps the limit on bytes.
  const int64_t bytes =
      std::min<int64_t>(LaneMemory::kRingBytes, settings.queue_bytes_max - queued.bytes);
  const int64_t messages =
      std::min<int64_t>(LaneMemory::kRingBytes, settings.queue_messages_max - queued.messages);
  if (bytes <= 0 || messages <= 0 || head_ >= kLastPosition) return false;
  memory.end = head_ + static_cast<int32_t>(bytes);
  memory.written_max = taken_ + static_cast<int32_t>(messages);
  return true;
}

bool ExpressLane::lease(Producer& producer, LaneMemory& memory, Topic& topic,
                        const Message& message, int64_t wall_clock_ms) {
  // Turns between topics would close each lease unused.
  if (std::exchange(topic_, &topic) != &topic) window_messages_ = burst_until_ = 0;
  count_towards_burst(1, message.enqueued_at);
  partition_count_ = topic.partition_count;
  head_ = LaneMemory::kRingBytes;
  taken_ = memory.written = 0;
  // With a shorter linger, the end of a burst would wait for a sweep.
  if (!in_burst(message.enqueued_at) || producer.context().settings.linger < 2 * kSweepInterval ||
      !terms_hold(producer) || !extend(producer, memory)) {
    return false;
  }
  memory_ = &memory;
  common_ = {.timestamp_ms = wall_clock_ms, .enqueued_at = message.enqueued_at};
  common_.ticket.sender = message.ticket.sender;
  memory.topic = topic.index;
  memory.partition_count = partition_count_;
  memory.tail = head_;
  return true;
}

void ExpressLane::sweep(Producer& producer, Instant now, int64_t wall_clock_ms) {
  take_entries(producer, memory_->tail, false);
  common_.timestamp_ms = wall_clock_ms;
  common_.enqueued_at = now;
  if (now >= burst_until_ || !terms_hold(producer) || !extend(producer, *memory_)) close(producer);
}

void ExpressLane::take_entries(Producer& producer, int32_t tail, bool last) {
  LaneMemory& memory = *memory_;
  const int32_t head = std::exchange(head_, tail);
  if (last) memory_ = nullptr;
  Mailboxes& mailboxes = producer.mailboxes();
  const HandleId sender = common_.ticket.sender;
  mailboxes.release_served(sender);

  const bool late = !terms_hold(producer);
  std::array<Message, Intake::kGroupMax> group;
  group.fill(common_);
  for (int32_t at = head; at < tail;) {
    size_t count = 0;
    Load load;
    for (; count < group.size() && at < tail; count++) {
      // Each entry says where the next is, so their cache misses would come one at a time.
      const int32_t next = read_entry(memory, at, group[count]);
      if (tail - next > 2 * kPrefetchAhead)
        prefetch(memory.at(at + kPrefetchAhead), static_cast<size_t>(next - at));
      at = next;
      load += {1, static_cast<int64_t>(group[count].record.value.size())};
    }
    taken_ += static_cast<int32_t>(count);
    mailboxes.admit(sender, load);
    count_towards_burst(load.messages, producer.context().now);
    const std::span messages(group.data(), count);
    late ? producer.intake().place_late(*topic_, messages)
         : producer.intake().place(*topic_, messages);
  }
}

}  // namespace shim
