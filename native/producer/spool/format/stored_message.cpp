#include "producer/spool/format/stored_message.h"

#include <algorithm>
#include <bit>

#include "producer/spool/format/progress_record.h"
#include "protocol/wire.h"

namespace shim::spool {
namespace {

// The flags that a message's body begins with.
constexpr int64_t kHasOpaque = 1;
constexpr int64_t kAsksPartitioner = 2;
constexpr int64_t kHasSettings = 4;
constexpr int64_t kIsPartitionChosen = 8;

// The format's numbers, which must not follow a change to the enums.
constexpr std::array kStoredPartitioners{Partitioner::Random,           Partitioner::Consistent,
                                         Partitioner::ConsistentRandom, Partitioner::Murmur2,
                                         Partitioner::Murmur2Random,    Partitioner::Fnv1a,
                                         Partitioner::Fnv1aRandom};
constexpr std::array kStoredCodecs{Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4,
                                   Codec::Zstd};
constexpr std::array kStoredIdempotence{Idempotence::Off, Idempotence::Auto, Idempotence::On};

// Beyond any that JavaScript can give, and small enough to subtract.
constexpr int64_t kTimeMax = int64_t{1} << 60;
constexpr int64_t kFieldLengthMax = INT16_MAX;

// Reads a message's fields. A malformed field clears `ok`, and reads as zero or as empty.
class FieldReader {
 public:
  explicit FieldReader(Bytes in) : at_(in.data()), end_(in.data() + in.size()) {}

  int64_t number(int64_t min, int64_t max) {
    const int64_t value = unzigzag(varint());
    if (value >= min && value <= max) [[likely]]
      return value;
    ok = false;
    return 0;
  }

  template <class Choices>
  auto one_of(const Choices& choices) {
    return choices[static_cast<size_t>(number(0, std::ssize(choices) - 1))];
  }

  Bytes bytes(size_t count) {
    if (count <= rest().size()) [[likely]]
      return {std::exchange(at_, at_ + count), count};
    ok = false;
    return {};
  }

  Bytes bytes_after_length() { return bytes(static_cast<size_t>(number(0, kFieldLengthMax))); }

  Field field() {
    const auto length = static_cast<int32_t>(number(-1, INT32_MAX));
    return {bytes(static_cast<size_t>(std::max(length, 0))).data(), length};
  }

  Bytes rest() const { return {at_, end_}; }

  bool ok = true;

 private:
  // A backlog's messages are each decoded twice, and with `take_varint` that took twice as long.
  uint64_t varint() {
    if (at_ != end_ && *at_ < 0x80) [[likely]]
      return *at_++;
    uint64_t bits = 0;
    for (int shift = 0; at_ != end_ && shift < 64; shift += 7) {
      bits |= uint64_t{*at_ & 0x7fU} << shift;
      if (*at_++ < 0x80) return bits;
    }
    ok = false;
    return 0;
  }

  const uint8_t* at_;
  const uint8_t* end_;
};

void put_number(Buffer& out, int64_t number) {
  store_varint(out.extend(varint_size(zigzag(number))), zigzag(number));
}

template <class Choices>
void put_one_of(Buffer& out, const Choices& choices, typename Choices::value_type choice) {
  put_number(out, std::ranges::find(choices, choice) - choices.begin());
}

void put_with_length(Buffer& out, Bytes bytes) {
  put_number(out, std::ssize(bytes));
  out.append(bytes);
}

bool take_flag(Bytes& body, int64_t flag) {
  if (body.empty() || body.front() != zigzag(flag)) return false;
  body = body.subspan(1);
  return true;
}

}  // namespace

void Destination::encode(Buffer& out) const {
  Buffer fields;
  put_number(fields, settings.acks);
  put_one_of(fields, kStoredCodecs, settings.codec);
  put_number(fields, settings.compression_level);
  put_one_of(fields, kStoredIdempotence, settings.idempotence);
  put_number(fields, static_cast<int64_t>(settings.batch_bytes_max));
  put_with_length(out, as_bytes(topic));
  put_one_of(out, kStoredPartitioners, settings.partitioner);
  put_with_length(out, fields.bytes());
}

std::optional<Destination> StoredMessage::decode_destination() const {
  FieldReader in(destination);
  Destination out{.topic = as_text(in.bytes_after_length()), .has_settings = has_settings};
  SendSettings& settings = out.settings;
  settings.partitioner = in.one_of(kStoredPartitioners);
  if (has_settings && in.ok) {
    in = FieldReader(in.bytes_after_length());
    settings.acks = static_cast<int16_t>(in.number(-1, INT16_MAX));
    settings.codec = in.one_of(kStoredCodecs);
    settings.compression_level = static_cast<int>(in.number(INT32_MIN, INT32_MAX));
    settings.idempotence = in.one_of(kStoredIdempotence);
    settings.batch_bytes_max = static_cast<size_t>(in.number(0, INT32_MAX));
  }
  return in.ok ? std::optional(out) : std::nullopt;
}

[[gnu::flatten]] size_t StoredMessage::encode(uint8_t* out) const {
  uint8_t* at = out;
  const auto put = [&at](int64_t number) { at = store_varint(at, zigzag(number)); };
  put(kHasSettings | (opaque ? kHasOpaque : 0) | (asks_partitioner ? kAsksPartitioner : 0) |
      (is_partition_chosen ? kIsPartitionChosen : 0));
  at = store_bytes(at, destination);
  put(partition);
  put(timestamp_ms);
  put(accepted_at_ms - timestamp_ms);
  put(timeout_ms);
  put(timeout_ms == 0 ? 0 : accepted_at);
  put(sender);
  put(ticket_flags);
  if (opaque) at = store_big_endian(at, std::bit_cast<uint64_t>(*opaque));
  const size_t body_size = record_body_size(record, 0, 0);
  uint8_t* value_at = store_record_head(at, body_size, record, 0, 0);
  store_record_tail(store_bytes(value_at, record.value.bytes()), record);
  return static_cast<size_t>(at - out) + record_size(body_size);
}

[[gnu::flatten]] bool StoredMessage::decode(Bytes body) {
  FieldReader in(body);
  const int64_t flags = in.number(0, kSerialPrefix - 1);
  has_settings = (flags & kHasSettings) != 0;
  asks_partitioner = (flags & kAsksPartitioner) != 0;
  is_partition_chosen = (flags & kIsPartitionChosen) != 0;
  const Bytes from_destination = in.rest();
  in.bytes_after_length();
  in.one_of(kStoredPartitioners);
  if (has_settings) in.bytes_after_length();
  destination = from_destination.first(from_destination.size() - in.rest().size());
  partition = static_cast<int32_t>(in.number(INT32_MIN, INT32_MAX));
  timestamp_ms = in.number(-kTimeMax, kTimeMax);
  accepted_at_ms = timestamp_ms + in.number(-2 * kTimeMax, 2 * kTimeMax);
  timeout_ms = in.number(0, INT32_MAX);
  accepted_at = in.number(0, kTimeMax);
  sender = static_cast<HandleId>(in.number(0, UINT16_MAX));
  ticket_flags = static_cast<uint16_t>(in.number(0, UINT16_MAX));
  opaque.reset();
  if ((flags & kHasOpaque) != 0) {
    const Bytes bits = in.bytes(sizeof(double));
    if (in.ok) opaque = std::bit_cast<double>(load_big_endian<uint64_t>(bits.data()));
  }
  const int64_t record_bytes = in.number(1, INT32_MAX);
  if (record_bytes != std::ssize(in.rest())) return false;
  in.bytes(1);      // The record's attributes.
  in.number(0, 0);  // Its deltas.
  in.number(0, 0);
  record.key = in.field();
  record.value = in.field();
  record.header_count = static_cast<int32_t>(in.number(0, INT32_MAX));
  record.headers = in.rest();
  return in.ok;
}

bool StoredMessage::has_sound_headers() const {
  FieldReader in(record.headers);
  for (int32_t i = 0; in.ok && i < record.header_count; i++) {
    if (in.field().is_null()) return false;
    in.field();
  }
  return in.ok && in.rest().empty();
}

void put_serial_list(Buffer& out, const Ranges& serials) {
  put_number(out, kSerialList);
  put_ranges(out, serials);
}

std::optional<Ranges> decode_serial_list(Bytes body) {
  Ranges serials;
  if (!take_flag(body, kSerialList) || !take_ranges(body, serials)) return std::nullopt;
  return serials;
}

void put_serial_prefix(Buffer& out, Serial serial) {
  put_number(out, kSerialPrefix);
  store_varint(out.extend(varint_size(serial)), serial);
}

std::optional<Serial> take_serial_prefix(Bytes& body) {
  Bytes rest = body;
  if (!take_flag(rest, kSerialPrefix)) return std::nullopt;
  const Serial serial = take_varint(rest).value_or(kSerialEnd);
  if (serial >= kSerialEnd) return std::nullopt;
  body = rest;
  return serial;
}

}  // namespace shim::spool
