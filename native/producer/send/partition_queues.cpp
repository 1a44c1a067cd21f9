#include "producer/send/partition_queues.h"

#include "producer/state/journal.h"

namespace shim {
namespace {

constexpr size_t kSpareBytesMax = 512;
constexpr size_t kLearntBatchBytesMin = 1024;

void close_open_batch(Partition& partition) {
  partition.last_batch_bytes = std::exchange(partition.open_batch, nullptr)->records.size();
}

void link_batches(Partition& partition, BatchList::iterator before, BatchList& batches) {
  if (partition.unsent == before) partition.unsent = batches.begin();
  for (auto at = batches.begin(); at != batches.end(); ++at) {
    (*at)->position = at;
    (*at)->partition = partition.index;
  }
  partition.batches.splice(before, batches);
}

BatchPtr unlink_batch(Partition& partition, Batch& batch) {
  if (partition.open_batch == &batch) close_open_batch(partition);
  if (partition.unsent == batch.position) ++partition.unsent;
  BatchPtr removed = std::move(*batch.position);
  partition.batches.erase(batch.position);
  return removed;
}

void mark_overtaken(Partition& partition, const Batch& by) {
  for (auto at = partition.batches.begin(); at != by.position; ++at)
    (*at)->sequence_status.overtaken = true;
}

// The pieces of a refused batch take over its attempts and outcome, and divide its sequence
// numbers.
void continue_in(BatchList& pieces, const Batch& refused) {
  int32_t sequence = refused.header.base_sequence;
  for (const BatchPtr& piece : pieces) {
    piece->attempts = refused.attempts;
    piece->retries_spent = refused.retries_spent;
    piece->was_called_corrupt = refused.was_called_corrupt;
    piece->sequence_status = refused.sequence_status;
    piece->outcome = refused.outcome;
    if (!refused.has_sequence()) continue;
    piece->header.producer = refused.header.producer;
    piece->header.transactional = refused.header.transactional;
    piece->header.base_sequence = sequence;
    sequence = advance_sequence(sequence, piece->header.record_count);
  }
}

}  // namespace

BatchPtr PartitionQueues::start(const Topic& topic, const Message& first, size_t bytes_hoped) {
  BatchPtr batch = context_.pool.take(first.record.content_size() + kRecordOverheadMax, bytes_hoped,
                                      context_.handles.queued().bytes);
  batch->topic_index = topic.index;
  batch->topic_pin = topic.pin;
  batch->goes_uncompressed = topic.settings.codec == Codec::None;
  batch->append(first, SIZE_MAX);
  return batch;
}

Batch& PartitionQueues::open(Partition& partition, const Message& first) {
  SHIM_ASSERT(partition.open_batch == nullptr);
  // Small batches vary the most in size, and growing a batch costs more than a little spare room.
  const size_t last = partition.last_batch_bytes;
  BatchList opened;
  opened.push_back(start(partition.topic, first, last + std::min(last / 2, kSpareBytesMax)));
  partition.open_batch = opened.front().get();
  link_batches(partition, partition.batches.end(), opened);
  return *partition.open_batch;
}

void PartitionQueues::adopt(Partition& partition, BatchPtr batch) {
  BatchList added{std::move(batch)};
  if (partition.open_batch != nullptr) seal(partition);
  added.front()->state = Batch::State::Ready;
  link_batches(partition, partition.batches.end(), added);
}

void PartitionQueues::seal(Partition& partition) {
  SHIM_ASSERT(partition.open_batch != nullptr);
  prepare(*partition.open_batch, partition.settings());
  close_open_batch(partition);
}

void PartitionQueues::prepare(Batch& batch, const TopicSettings& settings) {
  context_.pool.tighten(&Batch::records, batch);
  if (settings.codec == Codec::None) {
    batch.state = Batch::State::Ready;
    return;
  }
  // A spooled message may have another codec than its topic.
  batch.header.codec = settings.codec;
  batch.checksum = {};
  context_.commands.emplace_back(
      Compress{*batch.position, settings.codec, settings.compression_level});
  batch.state = Batch::State::Compressing;
}

void PartitionQueues::finish_compression(Batch& batch) {
  SHIM_ASSERT(batch.state == Batch::State::Compressing);
  batch.state = Batch::State::Ready;
  if (batch.compressed.size() >= batch.records.size()) batch.compressed.clear();
  context_.pool.tighten(&Batch::compressed, batch);
  if (batch.compressed.empty()) batch.header.codec = Codec::None;
}

void PartitionQueues::lower_size_limit(Topic& topic, const Batch& too_large) {
  topic.batch_bytes_max =
      std::min(topic.batch_bytes_max, std::max(too_large.records.size() / 2, kLearntBatchBytesMin));
}

void PartitionQueues::halve(Partition& partition, Batch& batch) {
  SHIM_ASSERT(batch.count() > 1 && !batch.sequence_status.in_doubt);
  BatchList halves;
  batch.for_each_message([&](const Message& message, size_t index) {
    if (index == 0 || index == batch.count() / 2) {
      halves.push_back(start(partition.topic, message, batch.records.size() / 2));
    } else {
      halves.back()->append(message, SIZE_MAX);
    }
  });
  continue_in(halves, batch);
  replace(partition, batch, halves);
}

Batch& PartitionQueues::separate(Partition& partition, Batch& batch,
                                 std::span<const int32_t> chosen) {
  SHIM_ASSERT(!chosen.empty() && chosen.size() < batch.count() && std::ranges::is_sorted(chosen));
  BatchList pieces(2);
  batch.for_each_message([&](const Message& message, size_t index) {
    const bool is_chosen = std::ranges::binary_search(chosen, static_cast<int32_t>(index));
    if (BatchPtr& piece = is_chosen ? pieces.back() : pieces.front(); piece) {
      piece->append(message, SIZE_MAX);
    } else {
      piece = start(partition.topic, message, is_chosen ? 0 : batch.records.size());
    }
  });
  Batch& separated = *pieces.back();
  continue_in(pieces, batch);
  replace(partition, batch, pieces);
  return separated;
}

bool PartitionQueues::cut(Partition& partition, Batch& batch, size_t front_bytes_max) {
  const Topic& topic = partition.topic;
  SHIM_ASSERT(batch.state == Batch::State::Ready && batch.attempts == 0 && !batch.has_sequence());
  Bytes after_first = batch.records.bytes();
  take_record(after_first);
  if (kBatchHeaderBytes + batch.records.size() - after_first.size() > front_bytes_max) return false;

  // The remaining records may take more bytes than before, as their timestamp deltas get a new
  // base.
  BatchList pieces;
  batch.for_each_message([&](const Message& message, size_t index) {
    const size_t bytes_max = pieces.size() == 1 ? front_bytes_max : partition.batch_bytes_max();
    if (index > 0 && pieces.back()->append(message, bytes_max)) return;
    const size_t hoped =
        index == 0 ? front_bytes_max : batch.records.size() - pieces.front()->records.size();
    pieces.push_back(start(topic, message, hoped));
  });
  replace(partition, batch, pieces);
  return true;
}

void PartitionQueues::replace(Partition& partition, Batch& batch, BatchList& pieces) {
  const auto first = pieces.begin();
  const auto end = std::next(batch.position);
  link_batches(partition, batch.position, pieces);
  batch.gaps.clear();
  unlink_batch(partition, batch)->state = Batch::State::Settled;
  for (auto at = first; at != end; ++at) prepare(**at, partition.settings());
}

void PartitionQueues::succeed(Partition& partition, Batch& batch) {
  if (batch.has_sequence()) mark_overtaken(partition, batch);
  context_.debug(Debug::Message, "MSGSET", [&] {
    return partition.name() + ": " + std::to_string(batch.count()) +
           " message(s) delivered at offset " + std::to_string(batch.outcome.base_offset);
  });
  settle(partition, batch, Code::NoError);
}

void PartitionQueues::fail(Partition& partition, Batch& batch, Code error) {
  if (batch.state == Batch::State::InFlight) batch.note_possibly_persisted();
  if (batch.has_sequence()) partition.sequencing.gap = true;
  if (batch.sequence_status.in_doubt) mark_overtaken(partition, batch);
  context_.debug(Debug::Message, "MSGFAIL", [&] {
    return partition.name() + ": " + std::to_string(batch.count()) +
           " message(s) failed: " + code_text(error);
  });
  settle(partition, batch, error);
}

Instant PartitionQueues::fail_expired(Partition& partition) {
  while (!partition.batches.empty()) {
    Batch& oldest = *partition.batches.front();
    const Instant deadline = partition.deadline_of(oldest);
    if (deadline > context_.now) return deadline;
    fail(partition, oldest, Code::LocalMsgTimedOut);
  }
  return kNever;
}

void PartitionQueues::abandon(Partition& partition, Code error) {
  while (!partition.batches.empty()) {
    Batch& batch = *partition.batches.front();
    batch.outcome = {.persisted = batch.attempts > 0 ? Persisted::Possibly : Persisted::No,
                     .broker_id = batch.outcome.broker_id};
    deliver(*batch.position, error);
    unlink_batch(partition, batch);
  }
}

void PartitionQueues::report(const BatchPtr& batch, Code error) {
  deliver(batch, error);
  notify_session(*batch);
}

// `deliver` can fail to allocate, so it comes first: the batch then stays on its partition.
void PartitionQueues::settle(Partition& partition, Batch& batch, Code error) {
  deliver(*batch.position, error);
  partition.tally.messages_settled += batch.header.record_count;
  notify_session(*unlink_batch(partition, batch));
}

void PartitionQueues::deliver(const BatchPtr& batch, Code error) {
  SHIM_ASSERT(batch->state != Batch::State::Settled);
  if (error == Code::LocalMsgTimedOut) batch->outcome.detail = explain_timeout(*batch);
  if (const std::optional<Code> reported = context_.journal->settle(*batch, error)) {
    batch->outcome.error = *reported;
    batch->outcome.settled_at = context_.now;
    context_.handles.deliver(batch);
  }
  batch->gaps.clear();
  batch->state = Batch::State::Settled;
}

void PartitionQueues::notify_session(const Batch& batch) {
  if (batch.outcome.failed()) session_.batch_failed(batch);
  if (!context_.has_unsettled_messages()) session_.all_settled();
}

}  // namespace shim
