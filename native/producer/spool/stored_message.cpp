#include "producer/spool/stored_message.h"

#include <algorithm>
#include <bit>

#include "protocol/wire.h"

namespace shim::spool {
namespace {

constexpr uint8_t kHasOpaque = 1;
constexpr uint8_t kAsksPartitioner = 2;

// The format's numbers, which must not follow a change to the enum.
constexpr std::array kPartitioners{Partitioner::Random,           Partitioner::Consistent,
                                   Partitioner::ConsistentRandom, Partitioner::Murmur2,
                                   Partitioner::Murmur2Random,    Partitioner::Fnv1a,
                                   Partitioner::Fnv1aRandom};

// Beyond any that JavaScript can give, and small enough to subtract.
constexpr int64_t kTimeMax = int64_t{1} << 60;
constexpr int64_t kTopicBytesMax = INT16_MAX;

// After the first fault every read gives zero.
class FieldReader {
 public:
  explicit FieldReader(Bytes in) : rest(in) {}

  int64_t number(int64_t min, int64_t max) {
    const std::optional<uint64_t> bits = take_varint(rest);
    const int64_t value = unzigzag(bits.value_or(0));
    ok = ok && bits && value >= min && value <= max;
    return ok ? value : 0;
  }

  Bytes bytes(size_t count) {
    ok = ok && count <= rest.size();
    return ok ? std::exchange(rest, rest.subspan(count)).first(count) : Bytes();
  }

  Bytes rest;
  bool ok = true;
};

}  // namespace

size_t StoredMessage::encode(uint8_t* out) const {
  uint8_t* at = out;
  const auto put = [&at](int64_t number) { at = store_varint(at, zigzag(number)); };
  put((opaque ? kHasOpaque : 0) | (asks_partitioner ? kAsksPartitioner : 0));
  put(std::ssize(topic));
  at = store_bytes(at, as_bytes(topic));
  put(std::ranges::find(kPartitioners, partitioner) - kPartitioners.begin());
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
  const int64_t flags = in.number(0, kHasOpaque | kAsksPartitioner);
  message.asks_partitioner = (flags & kAsksPartitioner) != 0;
  message.topic = as_text(in.bytes(static_cast<size_t>(in.number(0, kTopicBytesMax))));
  message.partitioner =
      kPartitioners[static_cast<size_t>(in.number(0, std::ssize(kPartitioners) - 1))];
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
  const bool has_headers = message.record.header_count > 0 || !message.record.headers.empty();
  if (has_headers && !parse_headers(message.record)) return std::nullopt;
  return message;
}

}  // namespace shim::spool
