#include "producer/reports/inbox.h"

namespace shim {

void Inbox::add(Report report) {
  report.bytes = report.batch->records.size();
  const std::lock_guard lock(mutex_);
  events_.emplace_back(std::move(report));
}

bool Inbox::add(const Notice& notice) {
  const bool fatal =
      notice.kind == Notice::Kind::Error && notice.number == static_cast<int32_t>(Code::LocalFatal);
  const bool droppable = !fatal && notice.kind != Notice::Kind::TokenRefresh &&
                         notice.kind != Notice::Kind::Certificates;
  const std::lock_guard lock(mutex_);
  if (droppable && notices_ >= kNoticesMax) return false;
  if (notice.kind == Notice::Kind::Statistics &&
      (notices_ - logs_) * notice.text.size() >= kStatisticsBytesMax) {
    return false;
  }
  events_.emplace_back(notice);
  notices_++;
  if (notice.kind == Notice::Kind::Log) logs_++;
  return true;
}

void Inbox::withdraw(Notice::Kind kind) {
  const std::lock_guard lock(mutex_);
  const size_t withdrawn = std::erase_if(events_, [kind](const Event& event) {
    const auto* notice = std::get_if<Notice>(&event);
    return notice != nullptr && notice->kind == kind;
  });
  notices_ -= withdrawn;
  set_announced(announced_ - std::min(announced_, withdrawn));
}

std::optional<Event> Inbox::take() {
  const std::lock_guard lock(mutex_);
  if (events_.empty()) return std::nullopt;
  Event event = std::move(events_.front());
  events_.pop_front();
  if (announced_ > 0) set_announced(announced_ - 1);
  if (const auto* notice = std::get_if<Notice>(&event)) {
    notices_--;
    if (notice->kind == Notice::Kind::Log) logs_--;
  }
  return event;
}

void Inbox::clear() {
  const std::lock_guard lock(mutex_);
  events_.clear();
  notices_ = logs_ = announced_ = 0;
  count_ = nullptr;
  served_ = {};
}

void Inbox::announce(std::atomic<int32_t>& count) {
  const std::lock_guard lock(mutex_);
  count_ = &count;
  set_announced(events_.size());
}

std::vector<Report> Inbox::take_reports(size_t count_max, size_t bytes_max) {
  std::vector<Report> reports;
  const std::lock_guard lock(mutex_);
  count_max = std::min(count_max, announced_);
  for (size_t bytes = 0; reports.size() < count_max; events_.pop_front()) {
    auto* report = std::get_if<Report>(&events_.front());
    if (report == nullptr) break;
    bytes += report->bytes;
    if (bytes > bytes_max && !reports.empty()) break;
    reports.push_back(std::move(*report));
  }
  set_announced(announced_ - reports.size());
  return reports;
}

void Inbox::leave_served(Load load) {
  const std::lock_guard lock(mutex_);
  served_ += load;
}

Load Inbox::take_served() {
  const std::lock_guard lock(mutex_);
  return std::exchange(served_, {});
}

size_t Inbox::size_without_logs() const {
  const std::lock_guard lock(mutex_);
  return events_.size() - logs_;
}

Load Inbox::failures() const {
  Load failed;
  const std::lock_guard lock(mutex_);
  for (const Event& event : events_) {
    const auto* report = std::get_if<Report>(&event);
    if (report != nullptr && report->batch->outcome.failed()) failed += report->load;
  }
  return failed;
}

void Inbox::set_announced(size_t announced) {
  announced_ = announced;
  if (count_ == nullptr) return;
  count_->store(static_cast<int32_t>(std::min<size_t>(announced, INT32_MAX)),
                std::memory_order_relaxed);
}

}  // namespace shim
