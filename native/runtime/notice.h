#pragma once

#include <cstdint>
#include <string>

#include "runtime/instant.h"
#include "runtime/layout.h"

namespace shim {

// A request, or its response.
struct Exchange {
  int16_t api_key = -1;
  int16_t api_version = -1;
  int32_t correlation_id = -1;
  size_t bytes = 0;
  Micros round_trip = -1;
};

// An event other than delivery reports.
struct Notice {
  using Kind = NoticeKind;

  Kind kind = Kind::Log;
  int32_t number = 0;  // The level, the error code, the throttle time in milliseconds or a port.
  std::string source;  // The facility, or the broker's name.
  std::string text;
  int32_t broker_id = -1;
  std::string debug_context;  // The `debug` context that a debug line belongs to.
  Exchange exchange{};

  bool has_exchange() const { return kind == Kind::RequestSent || kind == Kind::ResponseReceived; }

  // Such notices are not counted among the events that a handle has yet to serve.
  bool is_log_like() const {
    return ((EventLimit::kLogLikeKinds >> static_cast<int>(kind)) & 1) != 0;
  }
};

}  // namespace shim
