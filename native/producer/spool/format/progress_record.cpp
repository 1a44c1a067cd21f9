#include "producer/spool/format/progress_record.h"

namespace shim::spool {
namespace {

// Flexible, so that lengths are varints.
constexpr bool kCompact = true;

void put_count(Buffer& out, uint64_t count) { store_varint(out.extend(varint_size(count)), count); }

template <class... Fields>
bool take_fields(Bytes& in, Fields&... fields) {
  Reader reader(in, 0, kCompact);
  reader(fields...);
  in = reader.rest();
  return reader.ok();
}

bool take_version_2_fields(Bytes& in, ProgressRecord& record) {
  record.next_serial = take_varint(in).value_or(kSerialEnd);
  record.begun_segment = take_varint(in).value_or(kSerialEnd);
  record.first_unsynced = take_varint(in).value_or(kSerialEnd);
  if (record.next_serial >= kSerialEnd ||
      std::max(record.begun_segment, record.first_unsynced) >= segment_of(kSerialEnd) ||
      !take_fields(in, record.cluster_id)) {
    return false;
  }
  const std::optional<uint64_t> count = take_varint(in);
  for (uint64_t i = 0; i < count.value_or(0); i++) {
    auto& [members, cause] = record.failed.emplace_back();
    if (!take_ranges(in, members) || !take_fields(in, cause.code, cause.text)) return false;
  }
  return count.has_value();
}

bool take_numbered(Bytes& in, NumberedBatch& batch) {
  BatchNumber& number = batch.number;
  return take_ranges(in, batch.members) && !batch.members.empty() &&
         take_fields(in, number.partition, number.producer.id, number.producer.epoch,
                     number.base_sequence, number.topic_id, number.cluster_id) &&
         number.producer.valid() && number.producer.epoch >= 0 && number.base_sequence >= 0 &&
         number.partition >= 0;
}

}  // namespace

void put_ranges(Buffer& out, const Ranges& ranges) {
  put_count(out, ranges.size());
  constexpr size_t kRangeBytesMax = 2 * varint_size(kSerialEnd);
  uint8_t* at = out.extend(ranges.size() * kRangeBytesMax);
  for (Serial last = 0; const Range& range : ranges) {
    at = store_varint(at, range.begin - std::exchange(last, range.end));
    at = store_varint(at, range.end - range.begin);
  }
  out.resize(static_cast<size_t>(at - out.data()));
}

bool take_ranges(Bytes& in, Ranges& ranges) {
  const std::optional<uint64_t> count = take_varint(in);
  Serial last = 0;
  for (uint64_t i = 0; i < count.value_or(0); i++) {
    const uint64_t gap = take_varint(in).value_or(kSerialEnd);
    const uint64_t size = take_varint(in).value_or(0);
    if (gap >= kSerialEnd || size == 0 || size >= kSerialEnd || last + gap + size >= kSerialEnd)
      return false;
    ranges.push_back({last + gap, last + gap + size});
    last = ranges.back().end;
  }
  return count.has_value();
}

void ProgressRecord::encode(Buffer& out) const {
  Writer write(out, 0, kCompact);
  put_ranges(out, settled);
  put_count(out, next_serial);
  put_count(out, begun_segment);
  put_count(out, first_unsynced);
  write(cluster_id);
  put_count(out, failed.size());
  for (const auto& [members, cause] : failed) {
    put_ranges(out, members);
    write(cause.code, cause.text);
  }
  for (const auto& [members, number] : numbered) {
    put_ranges(out, members);
    write(number.partition, number.producer.id, number.producer.epoch, number.base_sequence,
          number.topic_id, number.cluster_id);
  }
}

std::optional<ProgressRecord> ProgressRecord::decode(Bytes in, uint32_t version) {
  ProgressRecord record;
  if (!take_ranges(in, record.settled) || (version >= 2 && !take_version_2_fields(in, record)))
    return std::nullopt;
  while (!in.empty()) {
    if (!take_numbered(in, record.numbered.emplace_back())) return std::nullopt;
  }
  return record;
}

}  // namespace shim::spool
