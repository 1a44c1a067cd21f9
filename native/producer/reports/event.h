// What the producer tells its handles.
#pragma once

#include <variant>

#include "producer/state/load.h"
#include "runtime/notice.h"

namespace shim {

// One handle's part of a settled batch.
struct Report {
  BatchPtr batch;
  Load load;
  size_t bytes = 0;  // The size of the batch's records. This copy saves a cache miss on the batch.
};

// Whether this message's failure would go unnoticed if the report in `reader`'s inbox were dropped.
// A failure that no callback, event or promise would have received has been logged already.
inline bool is_unread(const Ticket& ticket, HandleId reader, bool promises_settle) {
  const bool has_promise =
      has_flag(ticket, Ticket::kAwaited) && !has_flag(ticket, Ticket::kNoPromise);
  return reader_of(ticket) == reader && wants_report(ticket, true) &&
         !has_flag(ticket, Ticket::kNoCallback) && !(has_promise && promises_settle);
}

using Event = std::variant<Report, Notice>;

}  // namespace shim
