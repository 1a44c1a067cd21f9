#include "producer/express_lane.h"

#include <algorithm>

namespace shim {
namespace {

using Entry = LaneMemory::Entry;

// Fewer in a millisecond would not repay waking the driver that often.
constexpr int64_t kBurstMessages = 128;

// Calls `visit(entry, record)` for each entry below `tail`.
template <class Visit>
void for_each_entry(const LaneMemory& memory, int32_t tail, Visit visit) {
  const auto* start = reinterpret_cast<const uint8_t*>(&memory);
  for (const uint8_t* at = start + LaneMemory::kEntriesAt; at < start + tail;) {
    const auto& entry = *reinterpret_cast<const Entry*>(at);
    Record record;
    record.value = {at + sizeof(Entry), entry.value_length};
    record.key = {record.value.data + record.value.size(), entry.key_length};
    record.header_count = entry.header_count;
    record.headers = {record.key.data + record.key.size(), static_cast<size_t>(entry.header_bytes)};
    visit(entry, record);
    at += (sizeof(Entry) + record.content_size() + 7) & ~size_t{7};
  }
}

}  // namespace

void ExpressLane::count_towards_burst(int64_t messages, Instant now) {
  if (now >= window_end_) {
    window_end_ = now + kLease;
    window_messages_ = 0;
  }
  window_messages_ += messages;
  if (window_messages_ >= kBurstMessages) burst_until_ = now + 2 * kLease;
}

bool ExpressLane::lease(Producer& producer, LaneMemory& memory, Topic& topic,
                        const Message& message, int64_t wall_clock_ms) {
  // Turns between topics would close each lease unused.
  if (std::exchange(topic_, &topic) != &topic) window_messages_ = burst_until_ = 0;
  count_towards_burst(1, message.enqueued_at);
  const Settings& settings = producer.context().settings;
  // With a shorter linger, the end of a burst would wait for the lease to run out.
  if (!in_burst(message.enqueued_at) || settings.linger < 2 * kLease ||
      !producer.intake().would_place(topic, LaneMemory::kContentBytesMax)) {
    return false;
  }
  // An entry is larger than its value and no smaller than `Entry`, so one bound keeps both limits.
  const Load queued = producer.mailboxes().queued();
  const int64_t room =
      std::min({int64_t{LaneMemory::kBytes - LaneMemory::kEntriesAt},
                (settings.queue_messages_max - queued.messages) * int64_t{sizeof(Entry)},
                settings.queue_bytes_max - queued.bytes});
  if (room <= 0) return false;
  memory_ = &memory;
  common_ = {.timestamp_ms = wall_clock_ms, .enqueued_at = message.enqueued_at};
  common_.ticket.sender = message.ticket.sender;
  memory.end = LaneMemory::kEntriesAt + static_cast<int32_t>(room);
  memory.topic = topic.index;
  memory.partition_count = topic.partition_count;
  memory.tail = LaneMemory::kEntriesAt;
  return true;
}

void ExpressLane::drain(Producer& producer) {
  LaneMemory& memory = *std::exchange(memory_, nullptr);
  const int32_t tail = memory.tail.exchange(LaneMemory::kClosed);
  // All are counted first, or a batch that fails meanwhile could make a transaction seem settled.
  Load load;
  for_each_entry(memory, tail, [&](const Entry& /*entry*/, const Record& record) {
    load += {1, static_cast<int64_t>(record.value.size())};
  });
  producer.mailboxes().admit(common_.ticket.sender, load);
  Message message = common_;
  for_each_entry(memory, tail, [&](const Entry& entry, const Record& record) {
    message.record = record;
    message.partition = entry.partition;
    message.ticket.token = entry.token;
    message.ticket.flags = static_cast<uint16_t>(entry.ticket_flags);
    producer.intake().place(*topic_, message);
  });
  count_towards_burst(load.messages, common_.enqueued_at);
}

}  // namespace shim
