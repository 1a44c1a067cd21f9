#include "producer/queue/backlog.h"

namespace shim {
namespace {

constexpr size_t kSpareBytesMax = 512;
constexpr size_t kLearntBatchBytesMin = 1024;

Batch& close_open_batch(Partition& partition) {
  partition.last_batch_bytes = partition.open_batch->records.size();
  return *std::exchange(partition.open_batch, nullptr);
}

void mark_overtaken(Partition& partition, const Batch& by) {
  for (auto at = partition.batches.begin(); at != by.position; ++at) (*at)->overtaken = true;
}

}  // namespace

Batch& Backlog::insert(Partition& partition, BatchList::iterator before, size_t bytes_expected) {
  if (spare_nodes_.empty()) spare_nodes_.emplace_front();
  const auto position = spare_nodes_.begin();
  *position = context_.pool.take(bytes_expected);
  partition.batches.splice(before, spare_nodes_, position);
  if (partition.unsent == before) partition.unsent = position;
  Batch& batch = **position;
  batch.position = position;
  batch.topic_index = partition.topic.index;
  batch.partition = partition.index;
  return batch;
}

BatchPtr Backlog::remove(Partition& partition, Batch& batch) {
  if (partition.open_batch == &batch) close_open_batch(partition);
  if (partition.unsent == batch.position) ++partition.unsent;
  BatchPtr removed = std::move(*batch.position);
  spare_nodes_.splice(spare_nodes_.begin(), partition.batches, batch.position);
  return removed;
}

Batch& Backlog::open(Partition& partition) {
  // Small batches vary the most, and growing one costs more than the room to spare.
  const size_t last = partition.last_batch_bytes;
  partition.open_batch =
      &insert(partition, partition.batches.end(), last + std::min(last / 2, kSpareBytesMax));
  return *partition.open_batch;
}

void Backlog::seal(Partition& partition) {
  prepare(close_open_batch(partition), partition.topic.settings);
}

void Backlog::prepare(Batch& batch, const TopicSettings& settings) {
  if (settings.codec == Codec::None) {
    batch.state = Batch::State::Ready;
    return;
  }
  batch.state = Batch::State::Compressing;
  context_.commands.emplace_back(
      Compress{*batch.position, settings.codec, settings.compression_level});
}

void Backlog::finish_compression(Batch& batch, Codec codec) {
  if (batch.compressed.size() >= batch.records.size()) batch.compressed.clear();
  batch.header.codec = batch.compressed.empty() ? Codec::None : codec;
  batch.state = Batch::State::Ready;
}

void Backlog::split(Partition& partition, Batch& batch) {
  // The limit is somewhere below this size, so later batches need not find it again.
  Topic& topic = partition.topic;
  topic.batch_bytes_max =
      std::min(topic.batch_bytes_max, std::max(batch.records.size() / 2, kLearntBatchBytesMin));

  const std::array halves{&insert(partition, batch.position, batch.records.size() / 2),
                          &insert(partition, batch.position, batch.records.size() / 2)};
  batch.for_each_message([&](const Message& message, size_t index) {
    halves[index < batch.count() / 2 ? 0 : 1]->append(message, SIZE_MAX);
  });
  int32_t sequence = batch.header.base_sequence;
  for (Batch* half : halves) {
    half->attempts = batch.attempts;
    half->retries_spent = batch.retries_spent;
    half->overtaken = batch.overtaken;
    half->outcome = batch.outcome;
    if (batch.has_sequence()) {
      half->header.producer = batch.header.producer;
      half->header.transactional = batch.header.transactional;
      half->header.base_sequence = sequence;
      sequence = advance_sequence(sequence, half->header.record_count);
    }
    prepare(*half, topic.settings);
  }
  remove(partition, batch)->state = Batch::State::Settled;
}

void Backlog::succeed(Partition& partition, Batch& batch) {
  if (batch.has_sequence()) mark_overtaken(partition, batch);
  partition.tally.messages_settled += batch.header.record_count;
  context_.debug(Debug::Message, "MSGSET", [&] {
    return partition.topic.name + " [" + std::to_string(partition.index) +
           "]: " + std::to_string(batch.count()) + " message(s) delivered at offset " +
           std::to_string(batch.outcome.base_offset);
  });
  report(remove(partition, batch), Code::NoError);
}

void Backlog::fail(Partition& partition, Batch& batch, Code error) {
  if (batch.state == Batch::State::InFlight) batch.outcome.persisted = Persisted::Possibly;
  if (batch.has_sequence()) partition.sequencing.gap = true;
  if (batch.has_sequence() && batch.possibly_persisted()) mark_overtaken(partition, batch);
  context_.debug(Debug::Message, "MSGFAIL", [&] {
    return partition.topic.name + " [" + std::to_string(partition.index) +
           "]: " + std::to_string(batch.count()) + " message(s) failed: " + code_text(error);
  });
  partition.tally.messages_settled += batch.header.record_count;
  report(remove(partition, batch), error);
}

void Backlog::fail_expired(Partition& partition) {
  while (!partition.batches.empty()) {
    Batch& oldest = *partition.batches.front();
    const Instant deadline = partition.topic.deadline_of(oldest);
    if (deadline > context_.now) return partition.expiry_timer.set_no_later_than(deadline);
    fail(partition, oldest, Code::LocalMsgTimedOut);
  }
}

void Backlog::report(const BatchPtr& batch, Code error) {
  batch->state = Batch::State::Settled;
  batch->outcome.error = error;
  batch->outcome.settled_at = context_.now;
  context_.mailboxes.deliver(batch);
  if (error != Code::NoError) session_.batch_failed(*batch);
  if (!context_.has_unsettled_messages()) session_.all_settled();
}

}  // namespace shim
