#include "producer/spool/progress_record.h"

namespace shim::spool {
namespace {

// Flexible, so that lengths are varints.
constexpr bool kCompact = true;

void put_count(Buffer& out, uint64_t count) { store_varint(out.extend(varint_size(count)), count); }

void put_ranges(Buffer& out, const Ranges& ranges) {
  put_count(out, ranges.size());
  for (Serial last = 0; const Range& range : ranges) {
    put_count(out, range.begin - std::exchange(last, range.end));
    put_count(out, range.end - range.begin);
  }
}

bool take_ranges(Bytes& in, Ranges& ranges) {
  constexpr Serial kEnd = serial_of(kSegmentNumberMax / 2);
  const std::optional<uint64_t> count = take_varint(in);
  Serial last = 0;
  for (uint64_t i = 0; i < count.value_or(0); i++) {
    const uint64_t gap = take_varint(in).value_or(kEnd);
    const uint64_t size = take_varint(in).value_or(0);
    if (gap >= kEnd || size == 0 || size >= kEnd || last + gap + size >= kEnd) return false;
    ranges.push_back({last + gap, last + gap + size});
    last = ranges.back().end;
  }
  return count.has_value();
}

template <class Io, class Number>
void number_fields(Io& io, Number& number) {
  io(number.partition, number.producer.id, number.producer.epoch, number.base_sequence,
     number.topic_id, number.cluster_id);
}

}  // namespace

void ProgressRecord::encode(Buffer& out) const {
  put_ranges(out, settled);
  Writer writer(out, 0, kCompact);
  for (const NumberedBatch& batch : numbered) {
    put_ranges(out, batch.members);
    number_fields(writer, batch.number);
  }
}

std::optional<ProgressRecord> ProgressRecord::decode(Bytes in) {
  ProgressRecord record;
  if (!take_ranges(in, record.settled)) return std::nullopt;
  while (!in.empty()) {
    auto& [members, number] = record.numbered.emplace_back();
    if (!take_ranges(in, members) || members.empty()) return std::nullopt;
    Reader reader(in, 0, kCompact);
    number_fields(reader, number);
    if (!reader.ok() || !number.producer.valid() || number.producer.epoch < 0 ||
        number.base_sequence < 0 || number.partition < 0) {
      return std::nullopt;
    }
    in = reader.rest();
  }
  return record;
}

}  // namespace shim::spool
