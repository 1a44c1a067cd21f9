#include "codec/codec.h"
#include "mock/cluster.h"
#include "protocol/record.h"

namespace shim::mock {
namespace {

constexpr int16_t kZstdFrom = 7;
constexpr int16_t kRecordErrorsFrom = 8;
constexpr int16_t kLeaderHintsFrom = 10;
constexpr int16_t kAbortableErrorFrom = 11;
constexpr int16_t kImplicitJoinFrom = 12;

// Whether there is no batch, or there are bytes past the first one's stated end.
bool is_not_one_batch(Bytes records) {
  constexpr size_t kLengthEnd = 12;
  if (records.size() < kLengthEnd) return true;
  return load_big_endian<uint32_t>(records.data() + kLengthEnd - 4) < records.size() - kLengthEnd;
}

bool valid_records(Bytes records, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    const auto placed = take_record(records);
    if (!placed || placed->offset_delta != i || !parse_headers(placed->record)) return false;
  }
  return records.empty();
}

std::vector<RecordError> records_without_key(Bytes records) {
  std::vector<RecordError> errors;
  for (int32_t index = 0; const auto placed = take_record(records); index++) {
    if (placed->record.key.is_null()) errors.push_back({index, "A compacted topic needs a key"});
  }
  return errors;
}

}  // namespace

// Sets `records` to the batch's records, decompressed.
Code Cluster::check_batch(const Call& call, Bytes batch, BatchHeader& header, Bytes& records) {
  if (is_not_one_batch(batch)) return Code::InvalidRecord;
  if (batch.size() > settings_.batch_bytes_max) return Code::MsgSizeTooLarge;
  const auto parsed = parse_batch_header(batch);
  if (!parsed) return Code::InvalidMsg;
  header = *parsed;
  if (!codec_available(header.codec) ||
      (header.codec == Codec::Zstd && call.version() < kZstdFrom)) {
    return Code::UnsupportedCompressionType;
  }
  if (header.producer.valid() ? header.base_sequence < 0 || header.producer.epoch < 0
                              : header.transactional) {
    return Code::InvalidRecord;
  }
  records = batch.subspan(kBatchHeaderBytes);
  if (header.codec != Codec::None) {
    if (!decompress(header.codec, records, kRecordsBytesMax, decompressed_))
      return Code::InvalidMsg;
    records = decompressed_.bytes();
  }
  return valid_records(records, header.record_count) ? Code::NoError : Code::InvalidRecord;
}

Code Cluster::join_transaction(const Call& call, const ProduceRequest& request,
                               const BatchHeader& header, const TopicPartition& partition) {
  if (!request.transactional_id) return Code::TransactionalIdAuthorizationFailed;
  const bool adds = call.version() >= kImplicitJoinFrom;
  const Code topic_error = topics_.find(partition.first)->error;
  if (adds && topic_error != Code::NoError) return topic_error;
  const Code error =
      coordinator_.join_partition({*request.transactional_id, header.producer}, partition,
                                  adds ? Coordinator::Joining::Add : Coordinator::Joining::Verify);
  if (error == Code::ProducerFenced) return Code::InvalidProducerEpoch;
  if (error == Code::TransactionAbortable && call.version() < kAbortableErrorFrom) {
    return Code::InvalidTxnState;
  }
  return error;
}

ProduceResult Cluster::produce(const Call& call, const ProduceRequest& request,
                               const std::string& topic, const PartitionRecords& records) {
  const int32_t index = records.index;
  if (call.refusal() != Code::NoError) return {index, call.refusal()};
  if (request.acks < -1 || request.acks > 1) return {index, Code::InvalidRequiredAcks};
  Partition* partition = topics_.find(topic, index);
  if (partition == nullptr) return {index, Code::UnknownTopicOrPart};
  if (partition->leader != call.broker.endpoint.id) return {index, Code::NotLeaderForPartition};
  BatchHeader header;
  Bytes plain;
  Code error = check_batch(call, records.batch, header, plain);
  const Topic& described = *topics_.find(topic);
  if (error == Code::NoError && header.producer.valid() && !header.transactional) {
    if (described.has_old_format) error = Code::UnsupportedForMessageFormat;
    if (!settings_.allows_idempotence) error = Code::ClusterAuthorizationFailed;
  }
  if (error == Code::NoError && header.transactional) {
    error = join_transaction(call, request, header, {topic, index});
  }
  if (error != Code::NoError) return {index, error};
  if (described.is_compacted) {
    ProduceResult refusal{
        index, call.version() >= kRecordErrorsFrom ? Code::InvalidRecord : Code::InvalidMsg};
    refusal.record_errors = records_without_key(plain);
    if (!refusal.record_errors.empty()) return refusal;
  }
  const Appended appended =
      topics_.append(*partition, header, records.batch.subspan(kBatchHeaderBytes),
                     described.log_append_time ? now_us_ / 1000 : -1);
  return {index, call.error_or_fault(appended.error), appended.base_offset, appended.append_time_ms,
          partition->log->start_offset()};
}

void Cluster::add_leader_hints(const Call& call, ProduceResponse& response) {
  std::set<int32_t> leaders;
  for (auto& topic : response.topics) {
    std::optional<TopicMetadata> known;
    for (ProduceResult& result : topic.partitions) {
      if (result.error != Code::NotLeaderForPartition && result.error != Code::FencedLeaderEpoch) {
        continue;
      }
      if (!known) known = describe(call.broker, topic.name);
      const auto index = static_cast<size_t>(result.index);
      if (index >= known->partitions.size() || known->partitions[index].leader == -1) continue;
      result.hint = {known->partitions[index].leader, known->partitions[index].leader_epoch};
      leaders.insert(result.hint->leader);
    }
  }
  if (leaders.empty()) return;
  auto& endpoints = response.hinted_brokers.emplace();
  for (const int32_t id : leaders) {
    if (has_broker(id)) endpoints.push_back(brokers_.at(id).endpoint);
  }
}

ProduceResponse Cluster::answer(const Call& call, const ProduceRequest& request) {
  ProduceResponse response{.throttle_ms = call.broker.throttle_ms};
  std::set<std::pair<std::string_view, int32_t>> seen;
  for (const auto& topic : request.topics) {
    response.topics.push_back({topic.name});
    for (const PartitionRecords& records : topic.partitions) {
      const bool first = seen.emplace(topic.name, records.index).second;
      response.topics.back().partitions.push_back(
          first ? produce(call, request, topic.name, records)
                : ProduceResult{records.index, Code::InvalidRecord});
    }
  }
  if (call.version() >= kLeaderHintsFrom) add_leader_hints(call, response);
  return response;
}

}  // namespace shim::mock
