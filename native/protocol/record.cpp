#include "protocol/record.h"

namespace shim {
namespace {

bool take_int32(Bytes& in, int32_t& value) {
  const auto bits = take_varint(in);
  if (!bits || *bits > UINT32_MAX) return false;
  value = static_cast<int32_t>(unzigzag(*bits));
  return true;
}

bool take_field(Bytes& in, Field& field) {
  if (!take_int32(in, field.length) || field.length < -1 || field.size() > in.size()) return false;
  field.data = in.data();
  in = in.subspan(field.size());
  return true;
}

}  // namespace

std::optional<PlacedRecord> take_record(Bytes& in) {
  Field whole;
  if (!take_field(in, whole) || whole.size() == 0) return std::nullopt;
  Bytes body = whole.bytes().subspan(1);
  PlacedRecord placed;
  Record& record = placed.record;
  const auto timestamp_delta = take_varint(body);
  if (!timestamp_delta || !take_int32(body, placed.offset_delta) || !take_field(body, record.key) ||
      !take_field(body, record.value) || !take_int32(body, record.header_count) ||
      record.header_count < 0) {
    return std::nullopt;
  }
  placed.timestamp_delta = unzigzag(*timestamp_delta);
  record.headers = body;
  return placed;
}

std::optional<std::vector<Header>> parse_headers(const Record& record) {
  std::vector<Header> headers;
  Bytes in = record.headers;
  for (int32_t i = 0; i < record.header_count; i++) {
    Field name;
    Field value;
    if (!take_field(in, name) || name.is_null() || !take_field(in, value)) return std::nullopt;
    headers.push_back({{reinterpret_cast<const char*>(name.data), name.size()}, value});
  }
  if (!in.empty()) return std::nullopt;
  return headers;
}

}  // namespace shim
