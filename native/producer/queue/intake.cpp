#include "producer/queue/intake.h"

#include "producer/queue/front_stage.h"
#include "runtime/prefetch.h"

namespace shim {
namespace {

// A batch expires whole, at its newest record's deadline. A batch therefore takes records only for
// this long, or for `linger.ms` if that is longer, which bounds how late its oldest record times
// out.
constexpr Micros kBatchOpenMin = 100 * kMillisecond;

constexpr size_t kWaitingChunkBytes = size_t{256} << 10;

// The open batches of so few partitions stay in the processor's caches.
constexpr int64_t kCachedPartitionsMax = 64;

bool is_undecided(const WaitingChunk& chunk, size_t index) {
  return chunk.partitions[index] == WaitingChunk::kUndecided &&
         has_flag(chunk.batch->tickets[index], Ticket::kAskPartitioner);
}

// Among many partitions, a message costs cache misses that each wait for the one before: for its
// partition, its batch, and the batch's memory. Here a group's misses of each kind overlap.
void prefetch_open_batches(std::span<Partition* const> partitions) {
  // `Batch` begins with the fields that `append` uses.
  constexpr size_t kFieldBytes = 5 * kCacheLine;
  constexpr size_t kRecordBytes = 3 * kCacheLine;
  for (const Partition* partition : partitions) {
    if (partition != nullptr) prefetch<true>(partition->open_batch, kFieldBytes);
  }
  for (const Partition* partition : partitions) {
    const Batch* batch = partition != nullptr ? partition->open_batch : nullptr;
    if (batch == nullptr) continue;
    prefetch<true>(batch->records.data(), kRecordBytes, batch->records.size());
    prefetch<true>(batch->tickets.data(), 1, (batch->count() + 1) * sizeof(Ticket) - 1);
  }
}

}  // namespace

Intake::Intake(ProducerContext& context, Topics& topics, Metadata& metadata, Session& session,
               PartitionQueues& queues, Sender& sender)
    : context_(context),
      topics_(topics),
      metadata_(metadata),
      session_(session),
      queues_(queues),
      sender_(sender),
      batch_open_max_(std::max(context.settings.linger, kBatchOpenMin)),
      expiry_timer_(context.timers, [this] { expire_waiting(); }) {}

Code Intake::refusal(const Record& record) const {
  if (context_.ending.is_shut_down()) return Code::LocalDestroy;
  if (context_.fatal) return Code::LocalFatal;
  if (session_.refusal() != Code::NoError) return session_.refusal();
  if (record.content_size() + kRecordOverheadMax > context_.settings.message_bytes_max)
    return Code::MsgSizeTooLarge;
  if (context_.front != nullptr) return context_.front->refusal(record, false);
  // A value that is larger than the whole queue would get "queue full" for ever.
  if (static_cast<int64_t>(record.value.size()) > context_.settings.queue_bytes_max)
    return Code::MsgSizeTooLarge;
  return Code::NoError;
}

Code Intake::refusal_with_room(HandleId sender, const Record& record) const {
  if (const Code code = refusal(record); code != Code::NoError) return code;
  const HandleState& state = context_.handles[sender];
  // While the producer drains, other handles may queue only the sends that were waiting for room.
  const bool is_draining = state.is_draining || context_.ending.phase == Ending::Phase::Draining;
  if (is_draining && !state.is_draining && state.waiting_sends == 0) return Code::LocalDestroy;
  if (context_.front != nullptr) return context_.front->refusal(record, true);
  const Load queued = context_.handles.queued();
  const bool full = queued.messages >= context_.settings.queue_messages_max ||
                    queued.bytes + static_cast<int64_t>(record.value.size()) >
                        context_.settings.queue_bytes_max ||
                    (queued.messages > 0 && context_.pool.room() <= record.content_size());
  if (full && !is_draining) return Code::LocalQueueFull;
  return context_.pool.has_headroom() ? Code::NoError : Code::LocalCritSysResource;
}

Code Intake::refusal_with_topic(const Arrival& arrival) {
  const auto& [topic, message] = arrival;
  if (const Code code = refusal_with_room(message.ticket.sender, message.record);
      code != Code::NoError)
    return code;
  if (topic == nullptr) return Code::LocalUnknownTopic;
  if (topic->refusal != Code::NoError) return topic->refusal;
  const bool unknown = topic->partition_count > 0 && message.partition != kUnassignedPartition &&
                       topic->find_partition(message.partition) == nullptr;
  if (!unknown) return Code::NoError;
  metadata_.refresh(*topic);  // The partition may just have been added.
  return Code::LocalUnknownPartition;
}

void Intake::borrow(Arrival& arrival, const LoanPtr& loan) const {
  if (session_.is_halted() || must_wait(arrival) || arrival.topic->settings.codec != Codec::None)
    return;
  arrival.message.loan = &loan;
  // A lent value is marked as held even if its message wants no report. Otherwise the report of
  // another message in the batch would copy the unwritten gap.
  arrival.message.ticket.flags |= Ticket::kPayloadIsHeld;
}

// Partitions are chosen for the whole group first, so that the CPU can hash several keys at once.
void Intake::place(std::span<const Arrival> group, size_t& placed) {
  SHIM_ASSERT(!group.empty() && group.size() <= kGroupMax);
  std::array<Partition*, kGroupMax> chosen;
  const bool halted = session_.is_halted();
  for (size_t i = 0; i < group.size(); i++) {
    const auto& [topic, message] = group[i];
    const bool waits = halted || must_wait(group[i]);
    chosen[i] = waits ? nullptr : partition_for(*topic, message.partition, message.record.key);
  }
  const int64_t partitions_guessed = std::ssize(topics_.all()) * group[0].topic->partition_count;
  if (partitions_guessed > kCachedPartitionsMax)
    prefetch_open_batches({chosen.data(), group.size()});
  for (size_t i = 0; i < group.size(); i++) {
    const auto& [topic, message] = group[i];
    bool batch_is_new = false;
    if (chosen[i] == nullptr) {
      wait(*topic, message);
    } else {
      batch_is_new = store(*chosen[i], message);
    }
    context_.handles.admit(message.ticket.sender, load_of(message));
    placed++;
    if (chosen[i] != nullptr) follow_up(*chosen[i], batch_is_new);
  }
}

void Intake::place(Partition& partition, const Message& message, bool& is_placed) {
  const bool batch_is_new = store(partition, message);
  context_.handles.admit(message.ticket.sender, load_of(message));
  is_placed = true;
  follow_up(partition, batch_is_new);
}

// Null if there is no such partition.
inline Partition* Intake::partition_for(Topic& topic, int32_t requested, Field key) {
  return topic.find_partition(requested == kUnassignedPartition ? choose_partition(topic, key)
                                                                : requested);
}

int32_t Intake::choose_partition(Topic& topic, Field key) {
  const int32_t chosen = partition_for_key(topic.settings.partitioner, key, topic.partition_count);
  if (chosen >= 0) return chosen;
  if (chosen == kRandomPartition) return random_partition(topic);
  const Partition* sticky = topic.find_partition(topic.sticky_partition);
  if (sticky == nullptr || sticky->leader < 0 || context_.now >= topic.sticky_until) {
    topic.sticky_partition = random_partition(topic);
    topic.sticky_until = context_.now + context_.settings.sticky_linger;
  }
  return topic.sticky_partition;
}

int32_t Intake::random_partition(const Topic& topic) {
  return draw_partition(context_.random, topic.partition_count,
                        [&](int32_t index) { return topic.find_partition(index)->leader >= 0; });
}

bool Intake::takes_more(const Batch& batch, const Message& message) const {
  return batch.state == Batch::State::Open &&
         message.enqueued_at - batch.first_enqueued_at <= batch_open_max_;
}

// All or nothing. True if the message opened a new batch.
inline bool Intake::store(Partition& partition, const Message& message) {
  if (Batch* batch = partition.open_batch) {
    if (takes_more(*batch, message) && batch->append(message, partition.batch_bytes_max()))
      return false;
    seal_full(partition);
  }
  queues_.open(partition, message);
  return true;
}

void Intake::seal_full(Partition& partition) {
  batch_filled_at_ = context_.now;
  queues_.seal(partition);
}

// Seals the batch if it is full, and schedules the partition. `Handles::admit` must have counted
// the message first, as its batch can settle here.
inline void Intake::follow_up(Partition& partition, bool batch_is_new) {
  Batch& batch = *partition.open_batch;
  // A spool's messages are placed on the caller's thread, so their checksum is left to the IO
  // thread.
  if (batch.goes_uncompressed && context_.front == nullptr) batch.advance_checksum();
  const bool full = batch.count() >= context_.settings.batch_records_max ||
                    kBatchHeaderBytes + batch.records.size() >= partition.batch_bytes_max();
  if (full) seal_full(partition);
  if (full || batch_is_new) sender_.schedule(partition);
}

void Intake::wait(Topic& topic, const Message& message) {
  if (topic.waiting.empty() && topic.partition_count == 0) metadata_.refresh_if_never_asked(topic);
  const bool undecided = has_flag(message.ticket, Ticket::kAskPartitioner);
  const int32_t partition = undecided ? WaitingChunk::kUndecided : message.partition;
  if (undecided && topic.partition_count > 0) context_.signal();
  if (is_ready(topic)) topics_.note_change();
  size_t last_bytes = 0;
  if (!topic.waiting.empty()) {
    WaitingChunk& last = topic.waiting.back();
    make_room(last.partitions);
    if (takes_more(*last.batch, message) && last.batch->append(message, kWaitingChunkBytes))
      return last.partitions.push_back(partition);
    last_bytes = last.batch->records.size();
  }
  // The producer id is then requested at the same time as the metadata.
  session_.expect_message(topic.settings);
  std::list<WaitingChunk> added;
  added.push_back({queues_.start(topic, message, last_bytes), {partition}, ++last_serial_});
  expiry_timer_.set_no_later_than(topic.deadline_of(*added.front().batch));
  topics_waiting_.insert(topic.index);
  topic.waiting.splice(topic.waiting.end(), added);
}

// The records of a closed handle wait for no callback: the built-in partitioner places them.
bool Intake::awaits_partitioner(const WaitingChunk& chunk, std::optional<HandleId> of_handle) {
  if ((chunk.batch->any_ticket_flags & Ticket::kAskPartitioner) == 0) return false;
  for (size_t i = 0; i < chunk.partitions.size(); i++) {
    const HandleId sender = chunk.batch->tickets[i].sender;
    if (is_undecided(chunk, i) && of_handle.value_or(sender) == sender &&
        context_.handles[sender].open) {
      return true;
    }
  }
  return false;
}

void Intake::drain(Topic& topic) {
  while (topic.partition_count > 0 && !topic.waiting.empty()) {
    if (awaits_partitioner(topic.waiting.front(), std::nullopt)) return context_.signal();
    place_oldest_chunk(topic, Code::NoError);
  }
}

void Intake::resolve_waiting() {
  for (const int32_t index : std::set(topics_waiting_)) {
    Topic& topic = topics_[index];
    if (topic.refusal != Code::NoError) {
      fail_waiting(topic, topic.rejection);
    } else {
      session_.is_halted() ? fail_waiting(topic, Code::LocalPurgeQueue) : drain(topic);
    }
  }
}

void Intake::fail_waiting(Topic& topic, Code error) {
  while (!topic.waiting.empty()) place_oldest_chunk(topic, error);
}

// Moves each record to its partition, or fails it: with `error`, or if there is no such partition.
void Intake::place_oldest_chunk(Topic& topic, Code error) {
  WaitingChunk& chunk = topic.waiting.front();
  chunk.batch->state = Batch::State::Ready;
  chunk.batch->for_each_message([&](const Message& message, size_t index) {
    if (index < chunk.moved) return;
    const int32_t requested =
        is_undecided(chunk, index) ? kUnassignedPartition : chunk.partitions[index];
    Partition* partition =
        error == Code::NoError ? partition_for(topic, requested, message.record.key) : nullptr;
    if (partition != nullptr) {
      const bool batch_is_new = store(*partition, message);
      chunk.moved++;
      return follow_up(*partition, batch_is_new);
    }
    if (BatchPtr& batch = chunk.failed[requested]; batch) {
      batch->append(message, SIZE_MAX);
    } else {
      batch = queues_.start(topic, message);
      batch->partition = requested;
    }
    chunk.moved++;
  });
  for (const auto& [requested, batch] : chunk.failed) {
    if (batch && batch->state != Batch::State::Settled)
      queues_.report(batch, error == Code::NoError ? Code::LocalUnknownPartition : error);
  }
  topic.waiting.pop_front();
  if (topic.waiting.empty()) topics_waiting_.erase(topic.index);
}

void Intake::expire_waiting() {
  for (const int32_t index : std::set(topics_waiting_)) {
    Topic& topic = topics_[index];
    while (!topic.waiting.empty() &&
           topic.deadline_of(*topic.waiting.front().batch) <= context_.now) {
      place_oldest_chunk(topic, Code::LocalMsgTimedOut);
    }
    drain(topic);
    if (!topic.waiting.empty())
      expiry_timer_.set_no_later_than(topic.deadline_of(*topic.waiting.front().batch));
  }
}

void Intake::check_invariants() const {
  std::set<int32_t> waiting;
  for (const auto& topic : topics_.all()) {
    if (topic->waiting.empty()) continue;
    waiting.insert(topic->index);
    SHIM_ASSERT(expiry_timer_.due() <= topic->deadline_of(*topic->waiting.front().batch));
  }
  SHIM_ASSERT(waiting == topics_waiting_);
}

const WaitingChunk* Intake::undecided_chunk(HandleId handle) {
  for (const int32_t index : topics_waiting_) {
    const Topic& topic = topics_[index];
    const WaitingChunk& chunk = topic.waiting.front();
    if (topic.partition_count == 0 || !awaits_partitioner(chunk, handle)) continue;
    chunk.batch->state = Batch::State::Ready;
    return &chunk;
  }
  return nullptr;
}

void Intake::decide(HandleId handle, Topic& topic, uint32_t serial,
                    std::span<const int32_t> partitions) {
  if (topic.waiting.empty() || topic.waiting.front().serial != serial) return;
  WaitingChunk& chunk = topic.waiting.front();
  for (size_t i = 0; i < std::min(partitions.size(), chunk.partitions.size()); i++) {
    if (is_undecided(chunk, i) && chunk.batch->tickets[i].sender == handle)
      chunk.partitions[i] = partitions[i];
  }
  drain(topic);
}

}  // namespace shim
