// A message lists its fields once, in `fields(io)`; a Writer or a Reader then visits them.
#pragma once

#include <array>
#include <concepts>
#include <optional>
#include <string>
#include <vector>

#include "protocol/bytes.h"
#include "protocol/error_code.h"

namespace shim {

using Uuid = std::array<uint8_t, 16>;
using NullableString = std::optional<std::string>;

// A tagged field, present when its optional is.
template <class T>
struct Tag {
  uint32_t number;
  std::optional<T>& value;
};

template <class T>
Tag<T> tag(uint32_t number, std::optional<T>& value) {
  return {number, value};
}

class Writer {
 public:
  Writer(Buffer& out, int16_t version, bool flexible)
      : out_(out), version_(version), flexible_(flexible) {}

  int16_t version() const { return version_; }

  template <class... Fields>
  void operator()(Fields&&... fields) {
    (put(fields), ...);
  }

  template <class... T>
  void tagged_fields(Tag<T>... tags) {
    if (!flexible_) return;
    put_varint((size_t{0} + ... + (tags.value ? 1 : 0)));
    (put_tag(tags), ...);
  }

  // The length before an array or a byte string; -1 is null.
  void put_length(int64_t length);

 private:
  template <std::signed_integral Int>
  void put(Int value) {
    store_big_endian(out_.extend(sizeof(Int)), value);
  }
  void put(bool value) { put(static_cast<int8_t>(value)); }
  void put(Code code) { put(static_cast<int16_t>(code)); }
  void put(const Uuid& id) { out_.append(id); }
  void put(const std::string& text);
  void put(const NullableString& text);
  void put(Bytes bytes);

  template <class T>
  void put(std::vector<T>& items) {
    put_length(static_cast<int64_t>(items.size()));
    for (T& item : items) put(item);
  }

  template <class T>
  void put(std::optional<std::vector<T>>& items) {
    if (items) return put(*items);
    put_length(-1);
  }

  template <class T>
    requires requires(T message, Writer writer) { message.fields(writer); }
  void put(T& message) {
    message.fields(*this);
  }

  template <class T>
  void put_tag(Tag<T> tag) {
    if (!tag.value) return;
    Buffer body;
    Writer(body, version_, true).put(*tag.value);
    put_varint(tag.number);
    put_varint(body.size());
    out_.append(body.bytes());
  }

  void put_varint(uint64_t bits);
  void put_string_length(int64_t length);

  Buffer& out_;
  int16_t version_;
  bool flexible_;
};

// Never reads past its input and allocates only for bytes that are there. After the first fault
// every read gives zero, so callers check `ok()` once, at the end.
class Reader {
 public:
  Reader(Bytes in, int16_t version, bool flexible)
      : in_(in), version_(version), flexible_(flexible) {}

  int16_t version() const { return version_; }
  bool ok() const { return ok_; }
  Bytes rest() const { return in_; }

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }

  template <class... T>
  void tagged_fields(Tag<T>... tags) {
    if (!flexible_) return;
    for (uint64_t count = get_varint(); count > 0 && ok_; count--) {
      [[maybe_unused]] const uint64_t number = get_varint();
      [[maybe_unused]] const Bytes body = take(get_varint());
      (get_tag(tags, number, body), ...);
    }
  }

 private:
  template <std::signed_integral Int>
  void get(Int& value) {
    const Bytes bytes = take(sizeof(Int));
    value = ok_ ? load_big_endian<Int>(bytes.data()) : Int{0};
  }
  void get(bool& value);
  void get(Code& code);
  void get(Uuid& id);
  void get(std::string& text);
  void get(NullableString& text);
  void get(Bytes& bytes);

  template <class T>
  void get(std::vector<T>& items) {
    get_items(items, get_length());
  }

  template <class T>
  void get(std::optional<std::vector<T>>& items) {
    const int64_t count = get_length();
    items.reset();
    if (count >= 0) get_items(items.emplace(), count);
  }

  template <class T>
    requires requires(T message, Reader reader) { message.fields(reader); }
  void get(T& message) {
    message.fields(*this);
  }

  template <class T>
  void get_items(std::vector<T>& items, int64_t count) {
    for (; count > 0 && ok_; count--) get(items.emplace_back());
  }

  template <class T>
  void get_tag(Tag<T> tag, uint64_t number, Bytes body) {
    if (tag.number != number) return;
    Reader inner(body, version_, true);
    inner.get(tag.value.emplace());
    ok_ = ok_ && inner.ok_;
  }

  Bytes take(uint64_t count);
  uint64_t get_varint();
  template <class Int>
  int64_t get_length_as();
  int64_t get_length();

  Bytes in_;
  int16_t version_;
  bool flexible_;
  bool ok_ = true;
};

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace shim
