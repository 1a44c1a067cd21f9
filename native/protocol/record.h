// One record inside a batch of format version 2.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "protocol/bytes.h"
#include "protocol/varint.h"

namespace shim {

// A key or a value, where null differs from empty.
struct Field {
  const uint8_t* data = nullptr;
  int32_t length = -1;

  bool is_null() const { return length < 0; }
  size_t size() const { return is_null() ? 0 : static_cast<size_t>(length); }
  Bytes bytes() const { return {data, size()}; }
};

// A view: the record does not own its bytes.
struct Record {
  Field key;
  Field value;
  int32_t header_count = 0;
  Bytes headers;  // Names and values, already in wire format.

  size_t content_size() const { return key.size() + value.size() + headers.size(); }
};

// The most that lengths, deltas and attributes add to a record's content.
inline constexpr size_t kRecordOverheadMax = 36;

// A record with its place in a batch.
struct PlacedRecord {
  Record record;
  int64_t timestamp_delta = 0;
  int32_t offset_delta = 0;
};

// The size without the leading length.
inline size_t record_body_size(const Record& record, int64_t timestamp_delta,
                               int32_t offset_delta) {
  return 1 + varint_size(zigzag(timestamp_delta)) + varint_size(zigzag(offset_delta)) +
         varint_size(zigzag(record.key.length)) + varint_size(zigzag(record.value.length)) +
         varint_size(zigzag(record.header_count)) + record.content_size();
}

inline size_t record_size(size_t body_size) { return varint_size(body_size * 2) + body_size; }

inline uint8_t* store_bytes(uint8_t* at, Bytes bytes) {
  // Most keys are short, and copying two overlapping words is faster than calling memcpy.
  if (bytes.size() >= 8 && bytes.size() <= 16) {
    std::memcpy(at, bytes.data(), 8);
    std::memcpy(at + bytes.size() - 8, bytes.last(8).data(), 8);
  } else if (!bytes.empty()) {
    std::memcpy(at, bytes.data(), bytes.size());
  }
  return at + bytes.size();
}

// Writes what comes before a record's value, and gives where that goes.
[[gnu::always_inline]] inline uint8_t* store_record_head(uint8_t* at, size_t body_size,
                                                         const Record& record,
                                                         int64_t timestamp_delta,
                                                         int32_t offset_delta) {
  at = store_varint(at, body_size * 2);
  *at++ = 0;
  at = store_varint(at, zigzag(timestamp_delta));
  at = store_varint(at, zigzag(offset_delta));
  at = store_bytes(store_varint(at, zigzag(record.key.length)), record.key.bytes());
  return store_varint(at, zigzag(record.value.length));
}

// Writes what comes after the value.
inline void store_record_tail(uint8_t* at, const Record& record) {
  store_bytes(store_varint(at, zigzag(record.header_count)), record.headers);
}

// Writes `record_size(body_size)` bytes.
inline void store_record(uint8_t* at, size_t body_size, Record record, int64_t timestamp_delta,
                         int32_t offset_delta) {
  at = store_record_head(at, body_size, record, timestamp_delta, offset_delta);
  store_record_tail(store_bytes(at, record.value.bytes()), record);
}

inline void append_record(Buffer& out, const Record& record, int64_t timestamp_delta,
                          int32_t offset_delta) {
  const size_t body_size = record_body_size(record, timestamp_delta, offset_delta);
  store_record(out.extend(record_size(body_size)), body_size, record, timestamp_delta,
               offset_delta);
}

// Consumes one record from the front of `in`. Empty if it is malformed; headers are not examined.
std::optional<PlacedRecord> take_record(Bytes& in);

struct Header {
  std::string_view name;
  Field value;
};

// Empty if they are malformed.
std::optional<std::vector<Header>> parse_headers(const Record& record);

}  // namespace shim
