#pragma once

#include <functional>
#include <map>

#include "runtime/instant.h"

namespace shim::sim {

// The virtual clock. Tasks that are due together run in the order in which they were added.
class Timeline {
 public:
  Instant now() const { return now_; }
  Instant next() const { return tasks_.empty() ? kNever : tasks_.begin()->first; }

  void at(Instant due, std::function<void()> task) {
    tasks_.emplace(std::max(due, now_), std::move(task));
  }
  void after(Micros span, std::function<void()> task) { at(now_ + span, std::move(task)); }

  void jump_to(Instant time) { now_ = std::max(now_, time); }
  void run_next() { tasks_.extract(tasks_.begin()).mapped()(); }

 private:
  Instant now_ = 1000 * kSecond;
  std::multimap<Instant, std::function<void()>> tasks_;
};

}  // namespace shim::sim
