#pragma once

#include "protocol/record.h"
#include "runtime/instant.h"
#include "runtime/layout.h"
#include "runtime/loan.h"

namespace shim {

// One of the handles that share a producer.
using HandleId = uint16_t;
inline constexpr HandleId kOwner = 0;

inline constexpr int32_t kUnassignedPartition = -1;

// The flags that say which handle gets a message's report, and for which outcomes.
inline constexpr uint16_t kRoutingFlags =
    Ticket::kReportFailure | Ticket::kReportSuccess | Ticket::kToOwner;

inline bool has_flag(const Ticket& ticket, uint16_t flag) { return (ticket.flags & flag) != 0; }

inline HandleId reader_of(const Ticket& ticket) {
  return has_flag(ticket, Ticket::kToOwner) ? kOwner : ticket.sender;
}

inline bool wants_report(const Ticket& ticket, bool failed) {
  return has_flag(ticket, failed ? Ticket::kReportFailure : Ticket::kReportSuccess);
}

// A message before it is copied into a batch. It does not own its bytes.
struct Message {
  Record record;
  int32_t partition = kUnassignedPartition;
  int64_t timestamp_ms = 0;
  Instant enqueued_at = 0;
  Ticket ticket;
  const LoanPtr* loan = nullptr;  // Set if the value is lent. A batch then does not copy the value.
  uint64_t serial = 0;            // The message's number in the spool, or 0 without a spool.
};

}  // namespace shim
