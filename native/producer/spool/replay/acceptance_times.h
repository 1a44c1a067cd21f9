#pragma once

#include <optional>

#include "producer/spool/format/serial.h"
#include "runtime/instant.h"

namespace shim::spool {

// When each message was accepted, in a fixed amount of memory. The older a message is, the more
// neighbours share its time. So an age is too high by at most 1 ms and 1/64 of itself.
class AcceptanceTimes {
 public:
  AcceptanceTimes() { marks_.reserve(kMarksMax); }

  // Serials must rise, and `at` must not be after `now`. It allocates nothing.
  void add(Serial serial, Instant at, Instant now) {
    if (marks_.empty() || at >= marks_.back().at + kMillisecond) add_mark({serial, at}, now);
  }

  // Empty if no message up to this one was added.
  std::optional<Instant> of(Serial serial) const;

  void check_invariants() const;

 private:
  static constexpr size_t kMarksMax = 4096;

  // It stands for the messages up to the next mark.
  struct Mark {
    Serial serial;
    Instant at;
  };

  void add_mark(Mark mark, Instant now);
  void thin_out(Instant now);

  std::vector<Mark> marks_;
};

}  // namespace shim::spool
