#include "producer/spool/feeder.h"

#include "producer/state/spool_hooks.h"

namespace shim::spool {
namespace {

// Enough to keep any connection busy. More would only be a second copy of the disk.
constexpr int64_t kQueuedBytesMax = int64_t{32} << 20;
constexpr size_t kBatchMemoryMax = size_t{40} << 20;

constexpr size_t kSliceBytes = size_t{256} << 10;

}  // namespace

Feeder::Feeder(const Host& host, Store& store)
    : host_(host),
      context_(host.context),
      store_(store),
      reads_(host.context, store.contents()),
      first_own_(serial_of(store.contents().segments.next_number)) {
  for (const Range range : store.contents().segments.unsettled()) {
    unfed_.push_back(range);
    unfed_count_ += range.size();
  }
  unfed_by_handle_.push_back(unfed_count_);
  inherit_numbers();
  if (!unfed_.empty()) reads_.want(unfed_.back().end);
  context_.handles.admit(kOwner, {unfed_count_, 0});
}

// A broker knows a batch by its first and last sequence, so its number serves only for all of it.
void Feeder::inherit_numbers() {
  const Contents& contents = store_.contents();
  for (const auto& [first, batch] : contents.numbered) {
    Regrouping group{.partition = batch.number.partition};
    int64_t count = 0;
    std::vector<Serial> found;
    for (const Range range : batch.members) {
      count += range.size();
      auto at = std::ranges::upper_bound(unfed_, range.begin, {}, &Range::end);
      for (; at != unfed_.end() && at->begin < range.end; ++at) {
        for (Serial one = std::max(at->begin, range.begin); one < std::min(at->end, range.end);
             one++) {
          if (!members_.contains(one)) found.push_back(one);
        }
      }
    }
    if (found.empty()) continue;
    group.missing = found.size();
    if (count == std::ssize(found) && context_.settings.idempotence != Idempotence::Off)
      group.number = std::make_shared<const BatchNumber>(batch.number);
    regroupings_.push_back(std::move(group));
    for (const Serial serial : found) members_[serial] = &regroupings_.back();
  }
}

bool Feeder::memory_has_room() const {
  const Settings& settings = context_.settings;
  const Load queued = context_.handles.queued();
  const int64_t messages = queued.messages - unfed_count_;
  return messages == 0 ||
         (messages < settings.queue_messages_max &&
          queued.bytes < std::min(settings.queue_bytes_max, kQueuedBytesMax) &&
          context_.pool.used_bytes() < kBatchMemoryMax && context_.pool.room() > 0);
}

void Feeder::accept(const Arrival& arrival, Position position) {
  const auto& [topic, message] = arrival;
  std::optional<Promised> promised;
  if (has_flag(message.ticket, Ticket::kTokenIsSlot))
    promised = {message.serial, message.ticket, topic->index, message.partition};
  size_t placed = 0;
  try {
    if (unfed_.empty() && memory_has_room()) return host_.intake.place({&arrival, 1}, placed);
    if (unfed_.empty()) {
      reads_.seek(position);
      host_.sender.expedite();
    }
    hold(topic->name, nullptr);
    extend(unfed_, {message.serial, message.serial + 1});
    reads_.want(message.serial + 1);
    count_on_disk(message.ticket.sender, promised);
  } catch (const std::bad_alloc&) {
    if (placed == 0) stranded_ = promised;
    throw;
  }
}

void Feeder::count_on_disk(HandleId sender, const std::optional<Promised>& promised) {
  if (sender >= unfed_by_handle_.size()) unfed_by_handle_.resize(sender + 1);
  if (promised) promised_.push_back(*promised);
  unfed_by_handle_[sender]++;
  unfed_count_++;
  context_.handles.admit(sender, {1, 0});
}

Feeder::HeldTopic& Feeder::hold(std::string_view name, const StoredMessage* inherited) {
  if (const auto found = topics_.find(name); found != topics_.end()) return found->second;
  const std::string key(name);
  const Topic* known = host_.topics.find(key);
  TopicSettings settings = known != nullptr ? known->settings : context_.settings.spool.topic;
  if (known == nullptr && inherited != nullptr) {
    settings.acks = -1;
    settings.partitioner = inherited->partitioner;
    if (inherited->timeout_ms > 0) settings.message_timeout = inherited->timeout_ms * kMillisecond;
  }
  Topic& topic = host_.topic_lifetimes.open(key, settings);
  topic.has_interim_settings = known == nullptr;
  return topics_.emplace(key, HeldTopic{&topic}).first->second;
}

// The batches that are being gathered all fitted in the last producer's memory, and none of them
// can make room before it is whole.
bool Feeder::has_work() const {
  return reads_.front() != nullptr && !context_.fatal && (!members_.empty() || memory_has_room());
}

void Feeder::feed() {
  if (!has_work()) return;
  for (size_t bytes = 0; bytes < kSliceBytes && !unfed_.empty() && has_work();) {
    ReadAhead::Part& part = *reads_.front();
    if (part.taken == part.scan.frames.size()) {
      lose_before(part.end);
      reads_.pop();
      continue;
    }
    const auto [index, body] = part.scan.frames[part.taken++];
    const Serial serial = serial_of(part.segment, index);
    lose_before(serial);
    if (unfed_.empty() || unfed_.front().begin != serial) continue;
    const std::optional<StoredMessage> stored = StoredMessage::decode(body);
    stored ? take(serial, *stored) : reads_.report_malformed(body);
    bytes += body.size();
  }
  report_failures();
  host_.intake.resolve_waiting();
  host_.sender.expedite();  // They have waited long enough.
  if (unfed_.empty()) finish();
}

void Feeder::take(Serial serial, const StoredMessage& stored) {
  HeldTopic& held = hold(stored.topic, &stored);
  Topic& topic = *held.topic;
  const std::optional<Micros> age = age_of(serial, stored, topic);
  held.newest = std::max(held.newest, context_.now - age.value_or(0));
  Message message{stored.record, stored.partition, stored.timestamp_ms, held.newest,
                  ticket_of(serial, stored)};
  message.serial = serial;
  if (serial < purged_until_) return fail(topic, message, Code::LocalPurgeQueue);
  if (!members_.empty() && members_.begin()->first == serial)
    return regroup(*members_.extract(members_.begin()).mapped(), topic, message);
  const auto has_expired = [&](Micros timeout) { return timeout > 0 && age >= timeout; };
  if (has_expired(stored.timeout_ms * kMillisecond) || has_expired(topic.settings.message_timeout))
    return fail(topic, message, Code::LocalMsgTimedOut);
  enqueue(topic, message);
}

Ticket Feeder::ticket_of(Serial serial, const StoredMessage& stored) const {
  if (!promised_.empty() && promised_.front().serial == serial) return promised_.front().ticket;
  Ticket ticket{.token = stored.opaque.value_or(0), .flags = context_.settings.spool.report_flags};
  if (serial >= first_own_) {
    ticket.sender = stored.sender;
    ticket.flags = stored.ticket_flags;
  } else {
    if (!stored.opaque) ticket.flags |= Ticket::kOpaqueIsNull;
    if (stored.asks_partitioner) ticket.flags |= Ticket::kAskPartitioner;
  }
  return ticket;
}

// Empty if it does not matter. Then it counts as new, as a batch takes only messages of like age.
std::optional<Micros> Feeder::age_of(Serial serial, const StoredMessage& stored,
                                     const Topic& topic) const {
  if (stored.timeout_ms == 0 && topic.settings.message_timeout == 0) return std::nullopt;
  if (serial >= first_own_) return context_.now - stored.accepted_at;
  // Both times were rounded down, and nothing may expire early.
  const int64_t age_ms = context_.settings.spool.unix_ms() - stored.accepted_at_ms - 1;
  return std::clamp<int64_t>(age_ms, 0, INT32_MAX) * kMillisecond;
}

void Feeder::enqueue(Topic& topic, Message message) {
  if (topic.partition_count > 0 && message.partition == kUnassignedPartition &&
      !has_flag(message.ticket, Ticket::kAskPartitioner)) {
    message.partition = context_.spool->late_partition(topic, message);
  }
  const Arrival arrival{&topic, message};
  size_t placed = 0;
  try {
    host_.intake.place({&arrival, 1}, placed);
  } catch (const std::bad_alloc&) {
    if (placed > 0) leave_disk(message);
    throw;
  }
  leave_disk(message);
}

void Feeder::regroup(Regrouping& group, Topic& topic, const Message& message) {
  Message member = message;
  member.partition = group.partition;
  member.ticket.flags &= ~Ticket::kAskPartitioner;
  if (group.batch && group.batch->topic_index != topic.index) {
    group.number = nullptr;
    enqueue(topic, message);
  } else {
    collect(group.batch, topic, member);
  }
  note_member(group);
}

void Feeder::note_member(Regrouping& group) {
  if (--group.missing > 0 || !group.batch) return;
  group.batch->inherited = group.number;
  if (!group.number) context_.spool->may_repeat(*group.batch);
  host_.intake.adopt(host_.topics[group.batch->topic_index], group.batch);
}

void Feeder::fail(const Topic& topic, const Message& message, Code error) {
  collect(failures_[{topic.index, message.partition, error}], topic, message);
}

void Feeder::collect(BatchPtr& batch, const Topic& topic, const Message& message) {
  if (batch) {
    batch->append(message, SIZE_MAX);
  } else {
    batch = host_.queues.start(topic, message);
    batch->partition = message.partition;
  }
  context_.handles.admit(message.ticket.sender, load_of(message));
  leave_disk(message);
}

// The report has no content, as that is on the disk.
void Feeder::fail_promised(Code error, Serial serial) {
  const Promised& first = promised_.front();
  fail(host_.topics[first.topic],
       {.partition = first.partition,
        .enqueued_at = context_.now,
        .ticket = first.ticket,
        .serial = serial},
       error);
}

void Feeder::fail_regroupings(Code error) {
  members_.clear();
  for (; !regroupings_.empty(); regroupings_.pop_front()) {
    const BatchPtr& batch = regroupings_.front().batch;
    if (batch && batch->state != Batch::State::Settled) host_.queues.report(batch, error);
  }
}

void Feeder::report_failures() {
  for (; !failures_.empty(); failures_.erase(failures_.begin())) {
    const auto& [key, batch] = *failures_.begin();
    if (batch && batch->state != Batch::State::Settled)
      host_.queues.report(batch, std::get<Code>(key));
  }
}

// It has been counted where it is now.
void Feeder::leave_disk(const Message& message) {
  context_.handles.admit(message.ticket.sender, {-1, 0});
  unfed_by_handle_[message.ticket.sender]--;
  unfed_count_--;
  if (!promised_.empty() && promised_.front().serial == message.serial) promised_.pop_front();
  if (!unfed_.empty() && ++unfed_.front().begin == unfed_.front().end) unfed_.pop_front();
}

void Feeder::lose_before(Serial end) {
  while (!unfed_.empty() && unfed_.front().begin < end) {
    Range& first = unfed_.front();
    const Serial promised = promised_.empty() ? end : promised_.front().serial;
    if (promised == first.begin) {
      fail_promised(Code::LocalBadMsg, promised);
      continue;
    }
    const Range lost{first.begin, std::min({first.end, end, promised})};
    if ((first.begin = lost.end) == first.end) unfed_.pop_front();
    while (!members_.empty() && members_.begin()->first < lost.end) {
      Regrouping& group = *members_.extract(members_.begin()).mapped();
      group.number = nullptr;
      note_member(group);
    }
    if (store_.settle({lost})) store_.forget({lost});
  }
}

// Whose a lost message was shows only when all the others have been read.
void Feeder::write_off() {
  for (size_t handle = 0; handle < unfed_by_handle_.size(); handle++) {
    const int64_t count = std::exchange(unfed_by_handle_[handle], 0);
    if (count > 0) context_.handles.admit(static_cast<HandleId>(handle), {-count, 0});
  }
  unfed_count_ = 0;
  context_.signal();
}

void Feeder::finish() {
  const int64_t lost = unfed_count_;
  write_off();
  reads_.clear();
  regroupings_.clear();
  for (const auto& [name, held] : std::exchange(topics_, {}))
    host_.topic_lifetimes.close(*held.topic);
  if (lost > 0)
    context_.log(kLogError, "SPOOL", std::to_string(lost) + " message(s) were lost to damage");
}

void Feeder::purge() {
  if (unfed_.empty() || !store_.settle({unfed_.begin(), unfed_.end()})) return;
  purged_until_ = unfed_.back().end;
  fail_regroupings(Code::LocalPurgeQueue);
}

void Feeder::let_go(Code error) {
  if (has_let_go_) return;
  unfed_.clear();
  reads_.clear();
  if (stranded_) count_on_disk(stranded_->ticket.sender, stranded_);
  stranded_.reset();
  report_failures();
  fail_regroupings(error);
  while (!promised_.empty()) {
    const Serial serial = promised_.front().serial;
    fail_promised(serial < purged_until_ ? Code::LocalPurgeQueue : error, serial);
  }
  report_failures();
  write_off();
  has_let_go_ = true;
}

}  // namespace shim::spool
