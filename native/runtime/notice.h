#pragma once

#include <cstdint>
#include <string>

#include "runtime/layout.h"

namespace shim {

// An event other than delivery reports.
struct Notice {
  using Kind = NoticeKind;

  Kind kind = Kind::Log;
  int32_t number = 0;  // The level, the error code or the throttle time in milliseconds.
  std::string source;  // The facility, or the broker's name.
  std::string text;
  int32_t broker_id = -1;
  std::string debug_context;  // The one that a debug line belongs to.
};

}  // namespace shim
