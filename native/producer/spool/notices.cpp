#include "producer/spool/notices.h"

#include "producer/spool/store/disk_work.h"

namespace shim::spool {
namespace {

// Within this time, each topic is reported once, and at most `kNoticesPerWindow` topics are.
constexpr Micros kNoticeWindow = 60 * kSecond;
constexpr size_t kNoticesPerWindow = 10;

constexpr Micros kWaitNoticeDelay = 100 * kMillisecond;
constexpr Micros kStallNoticeDelay = 10 * kSecond;
constexpr Micros kSetAsideNoticeInterval = 5 * kSecond;

}  // namespace

void Notices::note_new_wait(const SpooledTopic& topic) {
  if (topic.reported == Code::NoError || context_.now >= topic.reported_at + kNoticeWindow)
    waits_timer_.set_no_later_than(context_.now + kWaitNoticeDelay);
}

std::optional<Failure> Notices::cause_of_wait(SpooledTopic& topic) const {
  const Topic& known = topic.topic;
  if (topic.unsettled <= 0) return std::nullopt;
  if (known.refusal != Code::NoError) return Failure{known.rejection, code_text(known.rejection)};
  if (topic.awaits_opening) {
    return Failure{Code::LocalState,
                   "A partitioner callback must place them, and the topic has not been opened"};
  }
  if (!topic.unroutable.on_disk.empty()) {
    return Failure{Code::LocalUnknownPartition,
                   "Partition " + std::to_string(topic.missing_partition) + " does not exist"};
  }
  const Line* stalled = topic.unplaced.on_disk.empty() ? nullptr : &topic.unplaced;
  const Line* refused = nullptr;
  topic.for_each_line([&](const Line& line) {
    if (line.in_memory.messages == 0 && line.on_disk.empty()) return;
    if (line.refusal) refused = &line;
    if (!line.is_flowing && line.in_memory.messages > 0) stalled = &line;
  });
  if (refused != nullptr) return refused->refusal;
  topic.stalled_since = stalled != nullptr ? std::min(topic.stalled_since, context_.now) : kNever;
  if (stalled == nullptr || context_.now < topic.stalled_since + kStallNoticeDelay)
    return std::nullopt;
  const std::string cause = outlet_.wait_reason(known, stalled->partition);
  return cause.empty() ? std::nullopt : std::optional(Failure{Code::NoError, cause});
}

void Notices::report_waits() {
  if (context_.now >= window_ends_at_) {
    window_ends_at_ = context_.now + kNoticeWindow;
    reported_in_window_ = 0;
  }
  std::vector<std::pair<SpooledTopic*, Failure>> due;
  for (const auto& [index, topic] : lines_.topics()) {
    const bool is_recent = context_.now < topic->reported_at + kNoticeWindow;
    if (reported_in_window_ == kNoticesPerWindow || (is_recent && topic->reported != Code::NoError))
      continue;
    const std::optional<Failure> wait = cause_of_wait(*topic);
    if (wait && (*wait || !is_recent)) due.emplace_back(topic.get(), *wait);
  }
  std::ranges::sort(due, {}, [](const auto& one) {
    return std::pair(one.first->reported_at, one.first->topic.index);
  });
  due.resize(std::min(due.size(), kNoticesPerWindow - reported_in_window_));
  for (const auto& [topic, wait] : due) {
    topic->reported_at = context_.now;
    topic->reported = wait.code;
    reported_in_window_++;
    const std::string text = std::to_string(topic->unsettled) + " message(s) for topic \"" +
                             topic->topic.name + "\" wait in the spool " + path_ + ": " + wait.text;
    wait ? report_error(context_, wait.code, text) : context_.log(kLogWarning, "SPOOL", text);
  }
}

void Notices::note_set_aside(const Topic& topic, const Batch& batch, Code error) {
  if (set_aside_ == 0) {
    const std::string& detail = batch.outcome.detail;
    first_cause_ = "topic \"" + topic.name + "\": " + code_text(error) +
                   (detail.empty() ? "" : " (" + detail + ")");
  }
  set_aside_ += static_cast<int64_t>(batch.count());
  set_aside_timer_.set(std::max(context_.now, set_aside_logged_at_ + kSetAsideNoticeInterval));
}

void Notices::log_set_aside() {
  if (set_aside_ == 0) return;
  set_aside_logged_at_ = context_.now;
  context_.log(kLogError, "SPOOL",
               std::to_string(std::exchange(set_aside_, 0)) +
                   " message(s) were refused, and are set aside as failed in the spool " + path_ +
                   ". The first was for " + first_cause_);
}

}  // namespace shim::spool
