// What the producer tells its handles.
#pragma once

#include <variant>

#include "runtime/batch.h"
#include "runtime/notice.h"

namespace shim {

// An amount of queue room.
struct Load {
  int64_t messages = 0;
  int64_t bytes = 0;

  void operator+=(Load other) {
    messages += other.messages;
    bytes += other.bytes;
  }
  void operator-=(Load other) { *this += {-other.messages, -other.bytes}; }
};

inline Load load_of(const Message& message) {
  return {1, static_cast<int64_t>(message.record.value.size())};
}

inline Load load_of(const Batch& batch) {
  return {static_cast<int64_t>(batch.count()), batch.value_bytes};
}

// One handle's part of a settled batch.
struct Report {
  BatchPtr batch;
  Load load;
  size_t bytes = 0;  // Of its records. It spares a visit to a batch that has left the caches.
};

using Event = std::variant<Report, Notice>;

}  // namespace shim
