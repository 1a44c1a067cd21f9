// The header of a record batch of format version 2.
#pragma once

#include <optional>

#include "protocol/bytes.h"

namespace shim {

inline constexpr size_t kBatchHeaderBytes = 61;

// The numbers are the wire's.
enum class Codec : uint8_t { None, Gzip, Snappy, Lz4, Zstd };

struct ProducerIdentity {
  int64_t id = -1;
  int16_t epoch = -1;

  bool valid() const { return id >= 0; }
  bool operator==(const ProducerIdentity&) const = default;
};

// Sequences wrap from 2^31-1 to 0.
constexpr int32_t advance_sequence(int32_t sequence, int32_t count) {
  return static_cast<int32_t>((static_cast<uint32_t>(sequence) + static_cast<uint32_t>(count)) &
                              INT32_MAX);
}

struct BatchHeader {
  Codec codec = Codec::None;
  bool transactional = false;
  int64_t base_timestamp_ms = 0;
  int64_t max_timestamp_ms = 0;
  ProducerIdentity producer;
  int32_t base_sequence = -1;
  int32_t record_count = 0;
};

// Writes kBatchHeaderBytes, all but the checksum.
void store_batch_header(uint8_t* at, const BatchHeader& header, size_t records_size);

// The CRC-32C of the first `size` bytes of a batch's records.
struct PartialChecksum {
  size_t size = 0;
  uint32_t crc = 0;
};

// Completes a stored header. The records, compressed if the header says so, may lie anywhere.
void store_batch_checksum(uint8_t* header, Bytes records, PartialChecksum known = {});

// Empty unless `batch` is exactly one batch as a producer may send it, with a right checksum.
std::optional<BatchHeader> parse_batch_header(Bytes batch);

}  // namespace shim
