#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "producer/reports/event.h"

namespace shim {

// The events that wait for one handle. The inbox has a lock of its own, taken after the producer's,
// so that a handle can serve its reports while the IO thread works.
class Inbox {
 public:
  // This group needs the producer's lock.
  void make_room();  // So that the next `add` cannot fail.
  void add(Report report);
  bool add(Notice notice);  // False if the notice is dropped.
  void withdraw(Notice::Kind kind);
  std::optional<Event> take();
  std::vector<Notice> take_logs();  // Ahead of the other events.
  void clear();

  // Drops, unread, the reports that no promise waits for.
  void drop_unawaited();

  // Makes every event so far visible to the handle. From now on, `count` is kept at the number of
  // visible events that the handle has yet to take.
  void announce(std::atomic<int32_t>& count);

  // Takes announced reports from the front, up to the limits. The first report is taken whatever
  // its size.
  std::vector<Report> take_reports(size_t count_max, size_t bytes_max);

  // Notes the queue room of served reports. A thread that has the producer's lock releases that
  // room later.
  void leave_served(Load load);
  // May take over reports that the handle has read, so that `take_served` frees their batches.
  void leave_read(std::vector<Report>& reports);
  Load take_served();

  size_t size_without_logs() const;
  bool has_logs() const;

  // Returns the queue room of the waiting reports, plus the served room that is not released yet.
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
  size_t taken_ = 0;      // How many events have been taken from the front.
  size_t notices_ = 0;    // How many of the waiting events are notices.
  size_t logs_ = 0;       // How many of those notices are log-like.
  size_t announced_ = 0;  // How many of the waiting events, from the front, are announced.
  size_t statistics_bytes_ = 0;
  std::atomic<int32_t>* count_ = nullptr;
  Load served_;
  std::vector<Report> read_;
};

}  // namespace shim
