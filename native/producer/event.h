// What the producer tells its handles.
#pragma once

#include <string>
#include <variant>

#include "producer/batch.h"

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

// One handle's part of a settled batch.
struct Report {
  BatchPtr batch;
  Load load;
  size_t bytes = 0;  // Of its records. It spares a visit to a batch that has left the caches.
};

struct Notice {
  // JavaScript knows these numbers.
  enum class Kind : uint8_t { Log, Error, Statistics, Throttle, TokenRefresh, Certificates };

  Kind kind = Kind::Log;
  int32_t number = 0;  // The level, the error code or the throttle time in milliseconds.
  std::string source;  // The facility, or the broker's name.
  std::string text;
  int32_t broker_id = -1;
  std::string debug_context;  // The one that a debug line belongs to.
};

using Event = std::variant<Report, Notice>;

}  // namespace shim
