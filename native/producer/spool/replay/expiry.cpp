#include "producer/spool/replay/expiry.h"

namespace shim::spool {
namespace {

// A segment's deadlines are spread out, and it is not read again for each.
constexpr Micros kSweepIntervalMin = 100 * kMillisecond;

}  // namespace

Expiry::Expiry(Context& context, Store& store, Lines& lines, Unqueued& unqueued,
               RecoveredBatches& recovered, Host host)
    : context_(context),
      store_(store),
      lines_(lines),
      unqueued_(unqueued),
      recovered_(recovered),
      host_(std::move(host)),
      timer_(context.timers, [this] { host_.on_due(); }) {}

void Expiry::note(Serial serial, Instant due) {
  const uint64_t segment = segment_of(serial);
  Instant& known = due_by_segment_.try_emplace(segment, kNever).first->second;
  if (known <= due) return;
  segments_by_due_.erase({known, segment});
  segments_by_due_.emplace(due, segment);
  known = due;
  timer_.set_no_later_than(due);
}

Code Expiry::error_of(const Message& message, const StoredMessage& stored) const {
  if (!store_.segments().has(State::Unsettled, message.serial)) return Code::LocalPurgeQueue;
  const bool has_expired = stored.timeout_ms > 0 &&
                           message.enqueued_at + stored.timeout_ms * kMillisecond <= context_.now;
  return has_expired ? Code::LocalMsgTimedOut : Code::NoError;
}

Serial Expiry::next() {
  while (true) {
    if (being_swept_.begin < being_swept_.end)
      being_swept_.begin = store_.segments().next(State::OnlyOnDisk, being_swept_.begin);
    if (being_swept_.begin < being_swept_.end) return being_swept_.begin;
    if (segments_by_due_.empty()) return kSerialEnd;
    const auto [due, segment] = *segments_by_due_.begin();
    if (due > context_.now) {
      timer_.set(due);
      return kSerialEnd;
    }
    segments_by_due_.erase(segments_by_due_.begin());
    due_by_segment_.erase(segment);
    being_swept_ = {serial_of(segment),
                    std::min(serial_of(segment + 1), store_.contents().next_serial)};
  }
}

void Expiry::sweep(const LoadedSection& section) {
  std::vector<SpooledTopic*> topics(section.destinations.size());
  auto entry = std::ranges::lower_bound(section.entries, being_swept_.begin, {},
                                        &LoadedSection::Entry::serial);
  for (; entry != section.entries.end() && entry->serial < being_swept_.end; ++entry) {
    if (!store_.segments().has(State::OnlyOnDisk, entry->serial)) continue;
    const StoredMessage stored = LoadedSection::message_of(*entry);
    const Message message = unqueued_.message_of(entry->serial, stored);
    if (const Code error = error_of(message, stored); error != Code::NoError) {
      SpooledTopic*& topic = topics[entry->destination];
      if (topic == nullptr) topic = &lines_.retain(section.destinations[entry->destination].topic);
      recovered_.remove(entry->serial);
      unqueued_.fail(topic->topic, message, error);
    } else if (stored.timeout_ms > 0) {
      note(entry->serial, std::max(message.enqueued_at + stored.timeout_ms * kMillisecond,
                                   context_.now + kSweepIntervalMin));
    }
  }
  being_swept_.begin = section.file.serials.end;
  for (SpooledTopic* topic : topics) {
    if (topic != nullptr) host_.on_failed(*topic);
  }
}

}  // namespace shim::spool
