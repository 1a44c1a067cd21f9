#pragma once

#include "runtime/batch.h"

namespace shim {

// An amount of queue room.
struct Load {
  int64_t messages = 0;
  int64_t bytes = 0;

  void operator+=(Load other) {
    messages += other.messages;
    bytes += other.bytes;
  }
  bool operator==(const Load&) const = default;
  void operator-=(Load other) { *this += {-other.messages, -other.bytes}; }
};

inline Load load_of(const Message& message) {
  return {1, static_cast<int64_t>(message.record.value.size())};
}

inline Load load_of(const Batch& batch) {
  return {static_cast<int64_t>(batch.count()), batch.value_bytes};
}

}  // namespace shim
