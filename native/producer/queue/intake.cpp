#include "producer/queue/intake.h"

#include "runtime/prefetch.h"

namespace shim {
namespace {

// A batch expires whole, at its newest record's deadline. This bounds how late its oldest is.
constexpr Micros kBatchOpenMin = 100 * kMillisecond;

constexpr size_t kWaitingChunkBytes = size_t{256} << 10;

// Up to this many, a topic's open batches stay in the caches.
constexpr int32_t kCachedPartitionsMax = 32;

// A longer copy gives the processor time to fetch ahead by itself.
constexpr size_t kPrefetchBytesMax = 1024;

// A batch's memory has left the caches by the time it is reused, and stores would queue for it.
void prefetch_room(const Batch& batch, size_t bytes, size_t skipping) {
  prefetch<true>(batch.records.data(), bytes, batch.records.size() + skipping);
  prefetch<true>(batch.tickets.data(), 1, batch.count() * sizeof(Ticket) + skipping / 2);
}

}  // namespace

Intake::Intake(ProducerContext& context, Topics& topics, Metadata& metadata, Session& session,
               Backlog& backlog, Sender& sender)
    : context_(context),
      topics_(topics),
      metadata_(metadata),
      session_(session),
      backlog_(backlog),
      sender_(sender),
      batch_open_max_(std::max(context.settings.linger, kBatchOpenMin)),
      expiry_timer_(context.timers, [this] { expire_waiting(); }) {}

Code Intake::check(const Record& record) const {
  if (context_.fatal) return Code::LocalFatal;
  if (session_.refusal() != Code::NoError) return session_.refusal();
  // One that is larger than the whole queue would get "queue full" for ever.
  if (record.content_size() + kRecordOverheadMax > context_.settings.message_bytes_max ||
      static_cast<int64_t>(record.value.size()) > context_.settings.queue_bytes_max) {
    return Code::MsgSizeTooLarge;
  }
  return Code::NoError;
}

Code Intake::check_with_room(const Record& record) const {
  if (const Code refusal = check(record); refusal != Code::NoError) return refusal;
  const Load queued = context_.mailboxes.queued();
  const bool full =
      queued.messages >= context_.settings.queue_messages_max ||
      queued.bytes + static_cast<int64_t>(record.value.size()) > context_.settings.queue_bytes_max;
  return full ? Code::LocalQueueFull : Code::NoError;
}

Code Intake::accept(Topic& topic, const Message& message) {
  if (const Code refusal = check_with_room(message.record); refusal != Code::NoError)
    return refusal;
  if (topic.refusal != Code::NoError) return topic.refusal;

  const Load load{1, static_cast<int64_t>(message.record.value.size())};
  const bool assigned = message.partition != kUnassignedPartition;
  if (topic.partition_count > 0 && assigned && topic.find_partition(message.partition) == nullptr) {
    metadata_.refresh(topic);  // It may just have been added.
    return Code::LocalUnknownPartition;
  }
  if (topic.partition_count == 0 || !topic.waiting.empty() ||
      message.ticket.has(Ticket::kAskPartitioner)) {
    wait(topic, message);
    context_.mailboxes.admit(message.ticket.sender, load);
  } else {
    // Counted first, as a batch can settle within `append`.
    context_.mailboxes.admit(message.ticket.sender, load);
    append(partition_for(topic, message), message);
  }
  return Code::NoError;
}

bool Intake::would_place(const Topic& topic, int32_t content_bytes) const {
  return check({.key = {nullptr, content_bytes}}) == Code::NoError &&
         topic.refusal == Code::NoError && topic.partition_count > 0 && topic.waiting.empty();
}

// A step at a time for the whole group, so that its cache misses overlap.
void Intake::place(Topic& topic, std::span<const Message> group) {
  std::array<Partition*, kGroupMax> chosen;
  for (size_t i = 0; i < group.size(); i++) chosen[i] = &partition_for(topic, group[i]);
  if (topic.partition_count > kCachedPartitionsMax) {
    for (size_t i = 0; i < group.size(); i++) prefetch(chosen[i]);
    for (size_t i = 0; i < group.size(); i++) {
      if (const Batch* batch = chosen[i]->open_batch) {
        prefetch<true>(batch, 3 * kCacheLine);
      } else {
        prefetch<true>(chosen[i], sizeof(Partition));
      }
    }
    for (size_t i = 0; i < group.size(); i++) {
      if (const Batch* batch = chosen[i]->open_batch) prefetch_room(*batch, 3 * kCacheLine, 0);
    }
  }
  for (size_t i = 0; i < group.size(); i++) append(*chosen[i], group[i]);
}

void Intake::place_late(Topic& topic, std::span<const Message> group) {
  for (Message message : group) {
    if (message.partition == kUnassignedPartition && topic.partition_count > 0)
      message.partition = choose_partition(topic, message.record.key);
    wait(topic, message);
  }
  topic.refusal == Code::NoError ? drain(topic) : fail_waiting(topic, topic.rejection);
}

Partition& Intake::partition_for(Topic& topic, const Message& message) {
  const bool assigned = message.partition != kUnassignedPartition;
  const int32_t index = assigned ? message.partition : choose_partition(topic, message.record.key);
  return *topic.partitions[static_cast<size_t>(index)];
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

// A few draws, to avoid partitions that have no leader without scanning for those that do.
int32_t Intake::random_partition(const Topic& topic) {
  int32_t drawn = 0;
  for (int draws = 0; draws < 8; draws++) {
    drawn =
        static_cast<int32_t>(context_.random.below(static_cast<uint32_t>(topic.partition_count)));
    if (topic.find_partition(drawn)->leader >= 0) break;
  }
  return drawn;
}

bool Intake::takes_more(const Batch& batch, const Message& message) const {
  return batch.state == Batch::State::Open &&
         message.enqueued_at - batch.first_enqueued_at <= batch_open_max_;
}

void Intake::append(Partition& partition, const Message& message) {
  const size_t bytes_max = partition.topic.batch_bytes_max;
  Batch* batch = partition.open_batch;
  const bool fits =
      batch != nullptr && takes_more(*batch, message) && batch->append(message, bytes_max);
  if (!fits) {
    if (batch != nullptr) backlog_.seal(partition);
    batch = &backlog_.open(partition);
    batch->append(message, bytes_max);
  }
  if (partition.topic.partition_count <= kCachedPartitionsMax) {
    prefetch_room(*batch,
                  std::clamp(message.record.content_size(), 2 * kCacheLine, kPrefetchBytesMax),
                  3 * kCacheLine);
  }
  if (partition.topic.settings.codec == Codec::None) batch->advance_checksum();
  const bool full = batch->count() >= context_.settings.batch_records_max ||
                    kBatchHeaderBytes + batch->records.size() >= bytes_max;
  if (full) backlog_.seal(partition);
  if (full || !fits) sender_.review(partition);
}

void Intake::wait(Topic& topic, const Message& message) {
  Batch* last = topic.waiting.empty() ? nullptr : topic.waiting.back().batch.get();
  if (last == nullptr || !takes_more(*last, message) ||
      !last->append(message, kWaitingChunkBytes)) {
    BatchPtr batch = context_.pool.take(last == nullptr ? 0 : last->records.size());
    batch->topic_index = topic.index;
    batch->append(message, kWaitingChunkBytes);
    expiry_timer_.set_no_later_than(topic.deadline_of(*batch));
    topic.waiting.push_back({std::move(batch), {}, {}, ++last_serial_});
    topics_waiting_.insert(topic.index);
  }
  const bool undecided = message.ticket.has(Ticket::kAskPartitioner);
  topic.waiting.back().partitions.push_back(message.partition);
  topic.waiting.back().undecided.push_back(undecided);
  if (undecided && topic.partition_count > 0) context_.signal();
}

// The records of a handle that has gone get the topic's built-in partitioner.
bool Intake::awaits_partitioner(const WaitingChunk& chunk, std::optional<HandleId> of_handle) {
  if ((chunk.batch->any_ticket_flags & Ticket::kAskPartitioner) == 0) return false;
  for (size_t i = 0; i < chunk.undecided.size(); i++) {
    const HandleId sender = chunk.batch->tickets[i].sender;
    if (chunk.undecided[i] && of_handle.value_or(sender) == sender &&
        context_.mailboxes[sender].open) {
      return true;
    }
  }
  return false;
}

void Intake::drain(Topic& topic) {
  while (topic.partition_count > 0 && !topic.waiting.empty()) {
    if (awaits_partitioner(topic.waiting.front(), std::nullopt)) return context_.signal();
    dissolve_oldest(topic, Code::NoError);
  }
}

void Intake::drain_all() {
  for (const int32_t index : std::set(topics_waiting_)) drain(topics_[index]);
}

void Intake::fail_waiting(Topic& topic, Code error) {
  while (!topic.waiting.empty()) dissolve_oldest(topic, error);
}

// Moves each record to its partition, or fails it: with `error`, or if there is no such partition.
void Intake::dissolve_oldest(Topic& topic, Code error) {
  const WaitingChunk chunk = std::move(topic.waiting.front());
  topic.waiting.pop_front();
  if (topic.waiting.empty()) topics_waiting_.erase(topic.index);

  std::map<int32_t, BatchPtr> failed;  // By the partition that their reports name.
  chunk.batch->for_each_message([&](const Message& message, size_t index) {
    const int32_t requested = chunk.partitions[index];
    if (error == Code::NoError) {
      const bool assigned = requested != kUnassignedPartition;
      Partition* partition =
          topic.find_partition(assigned ? requested : choose_partition(topic, message.record.key));
      if (partition != nullptr) return append(*partition, message);
    }
    BatchPtr& batch = failed[requested];
    if (!batch) batch = context_.pool.take(0);
    batch->append(message, SIZE_MAX);
  });
  for (const auto& [requested, batch] : failed) {
    batch->topic_index = topic.index;
    batch->partition = requested;
    backlog_.report(batch, error == Code::NoError ? Code::LocalUnknownPartition : error);
  }
}

void Intake::expire_waiting() {
  for (const int32_t index : std::set(topics_waiting_)) {
    Topic& topic = topics_[index];
    while (!topic.waiting.empty() &&
           topic.deadline_of(*topic.waiting.front().batch) <= context_.now) {
      dissolve_oldest(topic, Code::LocalMsgTimedOut);
    }
    drain(topic);
    if (!topic.waiting.empty())
      expiry_timer_.set_no_later_than(topic.deadline_of(*topic.waiting.front().batch));
  }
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
    if (!chunk.undecided[i] || chunk.batch->tickets[i].sender != handle) continue;
    chunk.partitions[i] = partitions[i];
    chunk.undecided[i] = false;
  }
  drain(topic);
}

}  // namespace shim
