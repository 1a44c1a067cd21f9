#include "protocol/wire.h"

#include <algorithm>

#include "protocol/varint.h"

namespace shim {

void Writer::put_varint(uint64_t bits) { store_varint(out_.extend(varint_size(bits)), bits); }

void Writer::put_length(int64_t length) {
  if (flexible_) return put_varint(static_cast<uint64_t>(length + 1));
  put(static_cast<int32_t>(length));
}

void Writer::put_string_length(int64_t length) {
  if (flexible_) return put_length(length);
  put(static_cast<int16_t>(length));
}

void Writer::put(const std::string& text) {
  put_string_length(static_cast<int64_t>(text.size()));
  out_.append(as_bytes(text));
}

void Writer::put(const NullableString& text) {
  if (text) return put(*text);
  put_string_length(-1);
}

void Writer::put(Bytes bytes) {
  put_length(static_cast<int64_t>(bytes.size()));
  out_.append(bytes);
}

Bytes Reader::take(uint64_t count) {
  ok_ = ok_ && count <= in_.size();
  if (!ok_) return {};
  const Bytes taken = in_.first(count);
  in_ = in_.subspan(count);
  return taken;
}

uint64_t Reader::get_varint() {
  const auto bits = take_varint(in_);
  ok_ = ok_ && bits && *bits <= UINT32_MAX;
  return ok_ ? bits.value_or(0) : 0;
}

template <class Int>
int64_t Reader::get_length_as() {
  int64_t length = 0;
  if (flexible_) {
    length = static_cast<int64_t>(get_varint()) - 1;
  } else {
    Int fixed = 0;
    get(fixed);
    length = fixed;
  }
  // Every item takes at least a byte.
  ok_ = ok_ && length >= -1 && length <= static_cast<int64_t>(in_.size());
  return ok_ ? length : -1;
}

int64_t Reader::get_length() { return get_length_as<int32_t>(); }

void Reader::get(bool& value) {
  int8_t byte = 0;
  get(byte);
  value = byte != 0;
}

void Reader::get(Code& code) {
  int16_t number = 0;
  get(number);
  // Codes below -1 mean local errors, so a broker's reply must never give such a code.
  code = static_cast<Code>(std::max<int16_t>(number, -1));
}

void Reader::get(Uuid& id) {
  const Bytes bytes = take(id.size());
  std::copy(bytes.begin(), bytes.end(), id.begin());
}

void Reader::get(NullableString& text) {
  const int64_t length = get_length_as<int16_t>();
  text.reset();
  if (length >= 0) text = as_text(take(static_cast<uint64_t>(length)));
}

void Reader::get(std::string& text) {
  NullableString nullable;
  get(nullable);
  text = std::move(nullable).value_or("");
}

void Reader::get(Bytes& bytes) {
  bytes = take(static_cast<uint64_t>(std::max<int64_t>(get_length(), 0)));
}

}  // namespace shim
