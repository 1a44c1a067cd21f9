#include "producer/reports/inbox.h"

namespace shim {

void Inbox::make_room() {
  constexpr size_t kKeptEvents = 1024;
  const std::lock_guard lock(mutex_);
  if (taken_ > 0 && taken_ >= waiting().size()) {
    events_.erase(events_.begin(), events_.begin() + static_cast<std::ptrdiff_t>(taken_));
    taken_ = 0;
    if (events_.empty() && events_.capacity() > kKeptEvents) events_ = std::vector<Event>();
  }
  shim::make_room(events_);
}

void Inbox::add(Report report) {
  const Batch& batch = *report.batch;
  report.bytes = batch.reports_contents()
                     ? batch.records.size()
                     : batch.count() * (sizeof(Ticket) + sizeof(RecordSummary));
  const std::lock_guard lock(mutex_);
  SHIM_ASSERT(events_.size() < events_.capacity());
  events_.emplace_back(std::move(report));
}

bool Inbox::add(Notice notice) {
  make_room();
  const bool fatal =
      notice.kind == Notice::Kind::Error && notice.number == static_cast<int32_t>(Code::LocalFatal);
  const bool droppable = !fatal && notice.kind != Notice::Kind::TokenRefresh &&
                         notice.kind != Notice::Kind::Certificates;
  const std::lock_guard lock(mutex_);
  if (droppable && notices_ >= EventLimit::kNoticesMax) return false;
  if (notice.kind == Notice::Kind::Statistics) {
    if (statistics_bytes_ >= EventLimit::kStatisticsBytesMax) return false;
    statistics_bytes_ += notice.text.size();
  }
  notices_++;
  if (notice.is_log_like()) logs_++;
  events_.emplace_back(std::move(notice));
  return true;
}

size_t Inbox::erase_if(const std::function<bool(const Event&)>& chosen) {
  const auto first = events_.begin() + static_cast<std::ptrdiff_t>(taken_);
  const auto end = std::remove_if(first, events_.end(), std::cref(chosen));
  const auto erased = static_cast<size_t>(events_.end() - end);
  events_.erase(end, events_.end());
  set_announced(announced_ - std::min(announced_, erased));
  return erased;
}

void Inbox::withdraw(Notice::Kind kind) {
  const std::lock_guard lock(mutex_);
  if (kind == Notice::Kind::Statistics) statistics_bytes_ = 0;
  notices_ -= erase_if([kind](const Event& event) {
    const auto* notice = std::get_if<Notice>(&event);
    return notice != nullptr && notice->kind == kind;
  });
}

void Inbox::drop_unawaited() {
  const std::lock_guard lock(mutex_);
  erase_if([](const Event& event) {
    const auto* report = std::get_if<Report>(&event);
    return report != nullptr && (report->batch->any_ticket_flags & Ticket::kAwaited) == 0;
  });
}

std::optional<Event> Inbox::take() {
  const std::lock_guard lock(mutex_);
  if (waiting().empty()) return std::nullopt;
  Event event = std::move(events_[taken_++]);
  if (announced_ > 0) set_announced(announced_ - 1);
  if (const auto* notice = std::get_if<Notice>(&event)) {
    notices_--;
    if (notice->kind == Notice::Kind::Statistics) statistics_bytes_ -= notice->text.size();
    if (notice->is_log_like()) logs_--;
  }
  return event;
}

std::vector<Notice> Inbox::take_logs() {
  const auto is_log = [](const Event& event) {
    const auto* notice = std::get_if<Notice>(&event);
    return notice != nullptr && notice->kind == Notice::Kind::Log;
  };
  std::vector<Notice> lines;
  const std::lock_guard lock(mutex_);
  lines.reserve(logs_);
  for (Event& event : std::span(events_).subspan(taken_)) {
    if (is_log(event)) lines.push_back(std::move(std::get<Notice>(event)));
  }
  erase_if(is_log);
  notices_ -= lines.size();
  logs_ -= lines.size();
  return lines;
}

void Inbox::clear() {
  const std::lock_guard lock(mutex_);
  events_.clear();
  read_.clear();
  taken_ = notices_ = logs_ = announced_ = statistics_bytes_ = 0;
  count_ = nullptr;
  served_ = {};
}

void Inbox::announce(std::atomic<int32_t>& count) {
  const std::lock_guard lock(mutex_);
  count_ = &count;
  set_announced(waiting().size());
}

std::vector<Report> Inbox::take_reports(size_t count_max, size_t bytes_max) {
  std::vector<Report> reports;
  const std::lock_guard lock(mutex_);
  size_t count = 0;
  for (size_t bytes = 0; count < std::min(count_max, announced_); count++) {
    const auto* report = std::get_if<Report>(&waiting()[count]);
    if (report == nullptr) break;
    bytes += report->bytes;
    if (bytes > bytes_max && count > 0) break;
  }
  reports.reserve(count);
  while (reports.size() < count) reports.push_back(std::move(std::get<Report>(events_[taken_++])));
  set_announced(announced_ - reports.size());
  return reports;
}

void Inbox::leave_served(Load load) {
  const std::lock_guard lock(mutex_);
  served_ += load;
}

void Inbox::leave_read(std::vector<Report>& reports) {
  const std::lock_guard lock(mutex_);
  if (read_.empty()) read_.swap(reports);
}

Load Inbox::take_served() {
  std::vector<Report> read;  // Freed once the lock is released.
  const std::lock_guard lock(mutex_);
  read.swap(read_);
  return std::exchange(served_, {});
}

size_t Inbox::size_without_logs() const {
  const std::lock_guard lock(mutex_);
  return waiting().size() - logs_;
}

bool Inbox::has_logs() const {
  const std::lock_guard lock(mutex_);
  return logs_ > 0;
}

Load Inbox::check_invariants() const {
  const std::lock_guard lock(mutex_);
  Load load = served_;
  size_t notices = 0;
  size_t logs = 0;
  size_t statistics_bytes = 0;
  for (const Event& event : waiting()) {
    if (const auto* report = std::get_if<Report>(&event)) {
      SHIM_ASSERT(report->batch->state == Batch::State::Settled);
      load += report->load;
    } else if (const auto* notice = std::get_if<Notice>(&event)) {
      notices++;
      logs += notice->is_log_like() ? 1 : 0;
      statistics_bytes += notice->kind == Notice::Kind::Statistics ? notice->text.size() : 0;
    }
  }
  SHIM_ASSERT(notices == notices_ && logs == logs_ && statistics_bytes == statistics_bytes_);
  SHIM_ASSERT(announced_ <= waiting().size());
  return load;
}

void Inbox::set_announced(size_t announced) {
  announced_ = announced;
  if (count_ == nullptr) return;
  count_->store(static_cast<int32_t>(std::min<size_t>(announced, INT32_MAX)),
                std::memory_order_relaxed);
}

}  // namespace shim
