#pragma once

#include <optional>
#include <string>

#include "runtime/message.h"

namespace shim {

// Lets one transactional call wait at a time, over all handles. A waiting call asks the core again
// and again, so if another could end its transaction meanwhile, it would answer for the next one.
struct TransactionTurn {
  void end(HandleId handle) {
    if (holder == handle) holder.reset();
  }

  std::optional<HandleId> holder;
  std::string call;
  int64_t serial = 0;  // How many turns have been taken.
};

}  // namespace shim
