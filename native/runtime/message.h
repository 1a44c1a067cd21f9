#pragma once

#include "protocol/record.h"
#include "runtime/instant.h"

namespace shim {

// One of the handles that share a producer.
using HandleId = uint16_t;
inline constexpr HandleId kOwner = 0;

inline constexpr int32_t kUnassignedPartition = -1;

// What stays beside a record so that its report finds the way back. JavaScript reads this layout.
struct Ticket {
  static constexpr uint8_t kReportFailure = 1;
  static constexpr uint8_t kReportSuccess = 2;
  static constexpr uint8_t kReportToOwner = 4;
  static constexpr uint8_t kTokenIsSlot = 8;  // Of a table that its sender must be told to clear.
  static constexpr uint8_t kPayloadIsHeld = 16;   // By its sender, so the report needs no copy.
  static constexpr uint8_t kAskPartitioner = 32;  // Its sender has one of its own.
  static constexpr uint8_t kRouting = kReportFailure | kReportSuccess | kReportToOwner;

  double token = 0;
  int32_t enqueued_after = 0;  // Microseconds after its batch's first record.
  HandleId sender = kOwner;
  uint16_t flags = 0;

  bool has(uint8_t flag) const { return (flags & flag) != 0; }
  HandleId reader() const { return has(kReportToOwner) ? kOwner : sender; }
  bool wants_report(bool failed) const { return has(failed ? kReportFailure : kReportSuccess); }
};
static_assert(sizeof(Ticket) == 16);

// A record on its way in. The bytes are still the caller's.
struct Message {
  Record record;
  int32_t partition = kUnassignedPartition;
  int64_t timestamp_ms = 0;
  Instant enqueued_at = 0;
  Ticket ticket;
};

}  // namespace shim
