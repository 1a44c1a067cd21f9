#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "runtime/instant.h"

namespace shim {

class Timer;

// A heap of deadlines. It must outlive its timers.
class Timers {
 public:
  Instant next() const { return heap_.empty() ? kNever : heap_.front().due; }

  // Fires every timer that is due, including those that a firing timer sets for `now` or earlier.
  void run(Instant now);

 private:
  friend class Timer;
  struct Entry {
    Instant due;
    Timer* timer;
  };

  void move(Timer& timer, Instant due);
  void settle(size_t position, Entry entry);
  void place(size_t position, Entry entry);

  std::vector<Entry> heap_;
};

// Parts of the producer ask each other for work by setting a timer, often for now. So work is
// merged, is done on the IO thread, and never re-enters its caller.
class Timer {
 public:
  Timer(Timers& timers, std::function<void()> fire) : timers_(timers), fire_(std::move(fire)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void set(Instant due) {
    if (due != due_) timers_.move(*this, due);
  }
  void set_no_later_than(Instant due) {
    if (due < due_) timers_.move(*this, due);
  }
  void cancel() { set(kNever); }
  Instant due() const { return due_; }

 private:
  friend class Timers;

  Timers& timers_;
  std::function<void()> fire_;
  Instant due_ = kNever;
  size_t position_ = 0;
};

}  // namespace shim
