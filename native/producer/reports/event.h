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

// Whether the program never learns of a failure if the report in `reader`'s inbox is not served.
// A failure that nothing would have served has been logged already.
inline bool is_unread(const Ticket& ticket, HandleId reader, bool promises_settle) {
  const bool has_promise =
      has_flag(ticket, Ticket::kAwaited) && !has_flag(ticket, Ticket::kNoPromise);
  return reader_of(ticket) == reader && wants_report(ticket, true) &&
         !has_flag(ticket, Ticket::kNoCallback) && !(has_promise && promises_settle);
}

using Event = std::variant<Report, Notice>;

}  // namespace shim
