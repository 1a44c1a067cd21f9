#include "mock/partition_log.h"

#include <algorithm>

#include "codec/codec.h"
#include "protocol/record.h"

namespace shim::mock {
namespace {

constexpr size_t kRememberedBatches = 5;
constexpr size_t kProducersMax = 10'000;

NullableString copy_of(const Field& field) {
  if (field.is_null()) return std::nullopt;
  return std::string(as_text(field.bytes()));
}

}  // namespace

// The answer to a batch that must not be stored. Empty if the batch may be stored.
std::optional<Appended> PartitionLog::screen(const BatchHeader& header) const {
  const auto found = producers_.find(header.producer.id);
  // With no state to compare with, a broker accepts any sequence.
  if (found == producers_.end()) return std::nullopt;
  const Producer& producer = found->second;
  if (header.producer.epoch < producer.epoch) return Appended{Code::InvalidProducerEpoch};
  int32_t expected = 0;
  if (header.producer.epoch == producer.epoch) {
    for (const RememberedBatch& batch : producer.recent) {
      if (batch.first_sequence == header.base_sequence &&
          batch.record_count == header.record_count) {
        return Appended{Code::NoError, batch.base_offset, batch.timestamp_ms};
      }
      expected = advance_sequence(batch.first_sequence, batch.record_count);
    }
  }
  if (header.base_sequence != expected) return Appended{Code::OutOfOrderSequenceNumber};
  if (producer.transaction_start && !header.transactional) return Appended{Code::InvalidTxnState};
  return std::nullopt;
}

PartitionLog::Producer& PartitionLog::producer_at_epoch(ProducerIdentity identity) {
  if (producers_.size() >= kProducersMax && !producers_.contains(identity.id)) {
    const auto oldest = std::ranges::find_if(
        producers_, [](const auto& entry) { return !entry.second.transaction_start; });
    if (oldest != producers_.end()) producers_.erase(oldest);
  }
  Producer& producer = producers_[identity.id];
  if (identity.epoch > producer.epoch) {
    producer.epoch = identity.epoch;
    producer.recent.clear();
  }
  return producer;
}

Appended PartitionLog::append(const BatchHeader& header, Bytes records, int64_t append_time_ms) {
  const int64_t base_offset = next_offset_;
  if (header.producer.valid()) {
    if (const auto answer = screen(header)) return *answer;
    Producer& producer = producer_at_epoch(header.producer);
    if (producer.recent.size() == kRememberedBatches)
      producer.recent.erase(producer.recent.begin());
    producer.recent.push_back({header.base_sequence, header.record_count, base_offset,
                               append_time_ms == -1 ? header.max_timestamp_ms : append_time_ms});
    if (header.transactional && !producer.transaction_start) {
      producer.transaction_start = base_offset;
    }
  }
  batches_.push_back({header, base_offset, append_time_ms, {records.begin(), records.end()}});
  next_offset_ += header.record_count;
  return {Code::NoError, base_offset, append_time_ms, true};
}

void PartitionLog::append_marker(ProducerIdentity identity, bool commit) {
  const auto start = std::exchange(producer_at_epoch(identity).transaction_start, std::nullopt);
  next_offset_++;
  if (commit || !start) return;
  for (auto batch = batches_.rbegin(); batch != batches_.rend() && batch->base_offset >= *start;
       ++batch) {
    if (batch->header.producer.id == identity.id) batch->aborted = true;
  }
}

void PartitionLog::drop_oldest_batch() {
  batches_.pop_front();
  start_offset_ = batches_.empty() ? next_offset_ : batches_.front().base_offset;
}

void PartitionLog::forget_producers() {
  std::erase_if(producers_, [](const auto& entry) { return !entry.second.transaction_start; });
}

void PartitionLog::forget_all_but_last_batches() {
  for (auto& [id, producer] : producers_) {
    if (!producer.recent.empty())
      producer.recent.erase(producer.recent.begin(), producer.recent.end() - 1);
  }
}

int64_t PartitionLog::end_offset(Isolation isolation) const {
  int64_t end = next_offset_;
  if (isolation == Isolation::ReadUncommitted) return end;
  for (const auto& [id, producer] : producers_) {
    end = std::min(end, producer.transaction_start.value_or(end));
  }
  return std::max(end, start_offset_);
}

void PartitionLog::decode(const Batch& batch, std::vector<LoggedRecord>& out) {
  Buffer plain;
  if (!decompress(batch.header.codec, batch.records, kRecordsBytesMax, plain)) return;
  Bytes rest = plain.bytes();
  while (const auto placed = take_record(rest)) {
    // Java's sum wraps, where a signed one here would be undefined.
    const auto created_ms =
        static_cast<int64_t>(static_cast<uint64_t>(batch.header.base_timestamp_ms) +
                             static_cast<uint64_t>(placed->timestamp_delta));
    LoggedRecord& record = out.emplace_back();
    record.offset = batch.base_offset + placed->offset_delta;
    record.timestamp_ms = batch.append_time_ms == -1 ? created_ms : batch.append_time_ms;
    record.key = copy_of(placed->record.key);
    record.value = copy_of(placed->record.value);
    for (const Header& header : parse_headers(placed->record).value_or(std::vector<Header>{})) {
      record.headers.emplace_back(header.name, copy_of(header.value));
    }
  }
}

std::vector<LoggedRecord> PartitionLog::read(Isolation isolation) const {
  std::vector<LoggedRecord> records;
  const int64_t end = end_offset(isolation);
  for (const Batch& batch : batches_) {
    if (batch.base_offset >= end) break;
    if (!batch.aborted || isolation == Isolation::ReadUncommitted) decode(batch, records);
  }
  return records;
}

std::optional<LoggedRecord> PartitionLog::first_record_since(int64_t timestamp_ms) const {
  for (const Batch& batch : batches_) {
    std::vector<LoggedRecord> records;
    decode(batch, records);
    for (LoggedRecord& record : records) {
      if (record.timestamp_ms >= timestamp_ms) return std::move(record);
    }
  }
  return std::nullopt;
}

}  // namespace shim::mock
