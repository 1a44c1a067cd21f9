#include "runtime/timers.h"

namespace shim {

void Timers::run(Instant now) {
  while (next() <= now) {
    Timer& timer = *heap_.front().timer;
    timer.cancel();
    timer.fire_();
  }
}

void Timers::move(Timer& timer, Instant due) {
  Entry entry{due, &timer};
  if (timer.due_ == kNever) {
    timer.position_ = heap_.size();
    heap_.push_back(entry);
  } else if (due == kNever) {
    entry = heap_.back();
    heap_.pop_back();
  }
  timer.due_ = due;
  if (timer.position_ < heap_.size()) settle(timer.position_, entry);
}

void Timers::settle(size_t position, Entry entry) {
  while (position > 0 && entry.due < heap_[(position - 1) / 2].due) {
    place(position, heap_[(position - 1) / 2]);
    position = (position - 1) / 2;
  }
  for (size_t child = 2 * position + 1; child < heap_.size(); child = 2 * position + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1].due < heap_[child].due) child++;
    if (entry.due <= heap_[child].due) break;
    place(position, heap_[child]);
    position = child;
  }
  place(position, entry);
}

void Timers::place(size_t position, Entry entry) {
  heap_[position] = entry;
  entry.timer->position_ = position;
}

}  // namespace shim
