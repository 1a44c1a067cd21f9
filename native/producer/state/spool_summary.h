#pragma once

#include <cstdint>

namespace shim {

// What an operator needs to know of a spool. docs/monitoring.md defines each number.
struct SpoolSummary {
  int64_t messages = 0;
  int64_t bytes = 0;
  int64_t disk_bytes = 0;
  int64_t disk_bytes_max = 0;
  int64_t oldest_age_ms = 0;
  int64_t failed = 0;

  // Calls `visit(name, number)` for each, with its public name.
  template <class Visit>
  void for_each(Visit visit) const {
    visit("messages", messages);
    visit("bytes", bytes);
    visit("disk_bytes", disk_bytes);
    visit("disk_bytes_max", disk_bytes_max);
    visit("oldest_age_ms", oldest_age_ms);
    visit("failed", failed);
  }
};

}  // namespace shim
