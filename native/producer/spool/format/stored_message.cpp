#include "producer/spool/format/stored_message.h"

#include <algorithm>
#include <bit>

#include "producer/spool/format/progress_record.h"
#include "protocol/wire.h"

namespace shim::spool {
namespace {

// The flags that a body begins with. The last two stand alone.
constexpr int64_t kHasOpaque = 1;
constexpr int64_t kAsksPartitioner = 2;
constexpr int64_t kHasSettings = 4;
constexpr int64_t kIsPartitionChosen = 8;
constexpr int64_t kSerialPrefix = 16;
constexpr int64_t kSerialList = 32;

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

// After the first fault every read gives zero.
class FieldReader {
 public:
  explicit FieldReader(Bytes in) : rest(in) {}

  // Each message is decoded twice on its way back, and most of its numbers have one byte.
  [[gnu::always_inline]] int64_t number(int64_t min, int64_t max) {
    uint64_t bits = 0;
    if (!rest.empty() && rest.front() < 0x80) {
      bits = std::exchange(rest, rest.subspan(1)).front();
    } else {
      const std::optional<uint64_t> taken = take_varint(rest);
      ok = ok && taken;
      bits = taken.value_or(0);
    }
    const int64_t value = unzigzag(bits);
    ok = ok && value >= min && value <= max;
    return ok ? value : 0;
  }

  template <class Choices>
  auto one_of(const Choices& choices) {
    return choices[static_cast<size_t>(number(0, std::ssize(choices) - 1))];
  }

  Bytes bytes(size_t count) {
    ok = ok && count <= rest.size();
    return ok ? std::exchange(rest, rest.subspan(count)).first(count) : Bytes();
  }

  Bytes bytes_after_length() { return bytes(static_cast<size_t>(number(0, kFieldLengthMax))); }

  Bytes rest;
  bool ok = true;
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
  if (has_settings) {
    in.rest = in.bytes_after_length();
    settings.acks = static_cast<int16_t>(in.number(-1, INT16_MAX));
    settings.codec = in.one_of(kStoredCodecs);
    settings.compression_level = static_cast<int>(in.number(INT32_MIN, INT32_MAX));
    settings.idempotence = in.one_of(kStoredIdempotence);
    settings.batch_bytes_max = static_cast<size_t>(in.number(0, INT32_MAX));
  }
  return in.ok ? std::optional(out) : std::nullopt;
}

size_t StoredMessage::encode(uint8_t* out) const {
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
  store_record(at, body_size, record, 0, 0);
  return static_cast<size_t>(at - out) + record_size(body_size);
}

std::optional<StoredMessage> StoredMessage::decode(Bytes bytes) {
  FieldReader in(bytes);
  StoredMessage message;
  const int64_t flags = in.number(0, kSerialPrefix - 1);
  message.has_settings = (flags & kHasSettings) != 0;
  message.asks_partitioner = (flags & kAsksPartitioner) != 0;
  message.is_partition_chosen = (flags & kIsPartitionChosen) != 0;
  const Bytes from_destination = in.rest;
  in.bytes_after_length();
  in.one_of(kStoredPartitioners);
  if (message.has_settings) in.bytes_after_length();
  message.destination = from_destination.first(from_destination.size() - in.rest.size());
  message.partition = static_cast<int32_t>(in.number(INT32_MIN, INT32_MAX));
  message.timestamp_ms = in.number(-kTimeMax, kTimeMax);
  message.accepted_at_ms = message.timestamp_ms + in.number(-2 * kTimeMax, 2 * kTimeMax);
  message.timeout_ms = in.number(0, INT32_MAX);
  message.accepted_at = in.number(0, kTimeMax);
  message.sender = static_cast<HandleId>(in.number(0, UINT16_MAX));
  message.ticket_flags = static_cast<uint16_t>(in.number(0, UINT16_MAX));
  if ((flags & kHasOpaque) != 0) {
    const Bytes opaque = in.bytes(sizeof(double));
    if (in.ok) message.opaque = std::bit_cast<double>(load_big_endian<uint64_t>(opaque.data()));
  }
  const std::optional<PlacedRecord> placed = take_record(in.rest);
  if (!in.ok || !placed || !in.rest.empty()) return std::nullopt;
  message.record = placed->record;
  return message;
}

bool StoredMessage::has_sound_headers() const {
  return (record.header_count == 0 && record.headers.empty()) || parse_headers(record).has_value();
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
