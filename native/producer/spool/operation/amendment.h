// What an operator changes in a spool that no producer has.
//
// Each change is one summary in a progress file, so a kill or a power cut leaves all of the change
// or none. Each function takes the lock, and throws a `std::runtime_error` that names the cause.
#pragma once

#include "producer/spool/operation/inspection.h"

namespace shim::spool {

struct Amender {
  int64_t process_id = 0;
  uint32_t random = 0;  // It must differ from one amendment to the next.
  int64_t unix_ms = 0;
};

// Makes failed messages wait again, and gives their number. A message past its own timeout stays
// failed, as the next producer would drop that message unsent.
int64_t retry_failed(const std::shared_ptr<Disk>& disk, const std::optional<std::string>& topic,
                     const Amender& amender);

// Removes the messages, unless their number is not the one that the operator has agreed to.
void drop_messages(const std::shared_ptr<Disk>& disk, const Selection& selection,
                   int64_t agreed_count, const Amender& amender);

}  // namespace shim::spool
