#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace shim {

// Writes one JSON object.
class JsonWriter {
 public:
  void number(std::string_view name, std::integral auto value) {
    key(name);
    out_ += std::to_string(value);
  }

  void truth(std::string_view name, bool value) {
    key(name);
    out_ += value ? "true" : "false";
  }

  void text(std::string_view name, std::string_view value) {
    key(name);
    quote(value);
  }

  // `write_members` fills it.
  template <class WriteMembers>
  void object(std::string_view name, WriteMembers write_members) {
    key(name);
    out_ += '{';
    write_members();
    out_ += '}';
  }

  // Adds what another writer holds.
  void members(const JsonWriter& other) {
    if (out_.back() != '{' && other.out_.size() > 1) out_ += ',';
    out_.append(other.out_, 1);
  }

  std::string finish() && { return std::move(out_ += '}'); }

 private:
  void key(std::string_view name) {
    if (out_.back() != '{') out_ += ',';
    quote(name);
    out_ += ':';
  }

  void quote(std::string_view value) {
    constexpr std::string_view kHex = "0123456789abcdef";
    out_ += '"';
    for (const char letter : value) {
      const auto byte = static_cast<unsigned char>(letter);
      if (byte < ' ') {
        out_.append("\\u00").append({kHex[byte / 16], kHex[byte % 16]});
        continue;
      }
      if (letter == '"' || letter == '\\') out_ += '\\';
      out_ += letter;
    }
    out_ += '"';
  }

  std::string out_ = "{";
};

}  // namespace shim
