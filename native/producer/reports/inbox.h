#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "producer/reports/event.h"

namespace shim {

// The events that wait for one handle. It has a lock of its own, taken after the producer's, so
// that a handle can serve its reports while the IO thread works.
class Inbox {
 public:
  // This group needs the producer's lock.
  void make_room();  // So that the next `add` cannot fail.
  void add(Report report);
  bool add(Notice notice);  // False if it is dropped.
  void withdraw(Notice::Kind kind);
  std::optional<Event> take();
  std::vector<Notice> take_logs();  // Ahead of the other events.
  void clear();

  // Drops, unread, the reports that no promise waits for.
  void drop_unawaited();

  // Lets the handle see every event so far. From now on `count` says how many it has yet to take.
  void announce(std::atomic<int32_t>& count);

  // The announced reports at the front: at least one if there is any, and then up to the limits.
  std::vector<Report> take_reports(size_t count_max, size_t bytes_max);

  // Room that the handle has finished with, left for whoever has the producer's lock.
  void leave_served(Load load);
  Load take_served();

  size_t size_without_logs() const;
  bool has_logs() const;

  // Gives the room that its reports hold, those that were served included.
  Load check_invariants() const;

  // Calls `visit(batch)` for each failed batch whose report waits. `visit` must not use the inbox.
  template <class Visit>
  void for_each_failure(Visit visit) const {
    const std::lock_guard lock(mutex_);
    for (const Event& event : waiting()) {
      const auto* report = std::get_if<Report>(&event);
      if (report != nullptr && report->batch->outcome.failed()) visit(*report->batch);
    }
  }

 private:
  std::span<const Event> waiting() const { return std::span(events_).subspan(taken_); }
  size_t erase_if(const std::function<bool(const Event&)>& chosen);
  void set_announced(size_t announced);

  mutable std::mutex mutex_;
  std::vector<Event> events_;
  size_t taken_ = 0;      // How many of the events are gone, from the front.
  size_t notices_ = 0;    // How many of the events.
  size_t logs_ = 0;       // How many of the notices.
  size_t announced_ = 0;  // How many of the events, from the front.
  size_t statistics_bytes_ = 0;
  std::atomic<int32_t>* count_ = nullptr;
  Load served_;
};

}  // namespace shim
