#include "producer/reports/unreported_failures.h"

namespace shim {

bool UnreportedFailures::is_expected(Code error) const {
  // The program asked for a purge, unless a fatal error caused the purge. An aborted transaction's
  // messages are purged too, and its commit returns that failure.
  if (error == Code::LocalPurgeQueue || error == Code::LocalPurgeInflight) return !context_.fatal;
  // The termination warning counts `LocalDestroy`. `LocalFatal` means that a spool keeps the
  // message.
  return error == Code::LocalDestroy || error == Code::LocalFatal;
}

template <class IsUnreported>
void UnreportedFailures::add(const Batch& batch, IsUnreported is_unreported) noexcept {
  const Code error = batch.outcome.error;
  if (is_expected(error)) return;
  int64_t count = 0;
  for (const Ticket& ticket : batch.tickets) {
    if (!is_unreported(ticket)) continue;
    count++;
    keep_for_flush(ticket.sender, error);
  }
  if (count > 0)
    add_to_summary(topics_[batch.topic_index].name, error, batch.outcome.detail, count);
}

void UnreportedFailures::add_abandoned(HandleId sender, const std::string& topic,
                                       Code error) noexcept {
  if (is_expected(error)) return;
  keep_for_flush(sender, error);
  add_to_summary(topic, error, "", 1);
}

void UnreportedFailures::keep_for_flush(HandleId sender, Code error) {
  // The commit fails instead. A flush's error could be taken for that of the next transaction.
  if (context_.settings.transactional_id) return;
  for (const HandleId handle : {kOwner, sender}) {
    Code& first = context_.handles[handle].unreported_error;
    if (first == Code::NoError) first = error;
  }
}

void UnreportedFailures::add_to_summary(const std::string& topic, Code error,
                                        const std::string& detail, int64_t count) noexcept {
  try {
    summary_timer_.set_no_later_than(std::max(context_.now, next_summary_at_));
    const std::pair key(topic, error);
    if (groups_.size() < kGroupsMax || groups_.contains(key)) {
      const std::string& cause = detail.empty() ? context_.fatal.text : detail;
      groups_.try_emplace(key, Group{0, cause}).first->second.messages += count;
      return;
    }
  } catch (const std::bad_alloc&) {
    // The messages are counted below, which needs no memory.
  }
  ungrouped_messages_ += count;
  ungrouped_error_ = error;
}

void UnreportedFailures::add_failed(const Batch& batch) noexcept {
  add(batch, [this](const Ticket& ticket) {
    return !context_.handles.is_reported(ticket, true) || has_flag(ticket, Ticket::kNoCallback);
  });
}

void UnreportedFailures::add_unread(HandleId reader, bool promises_settle) noexcept {
  context_.handles[reader].inbox.for_each_failure([&](const Batch& batch) {
    add(batch, [&](const Ticket& ticket) { return is_unread(ticket, reader, promises_settle); });
  });
}

Code UnreportedFailures::take_error(HandleId handle) {
  // A flush should serve the error callback before it returns, so the timer is not waited for.
  if (context_.now >= next_summary_at_) summarise();
  return std::exchange(context_.handles[handle].unreported_error, Code::NoError);
}

void UnreportedFailures::summarise() {
  if (groups_.empty() && ungrouped_messages_ == 0) return;
  summary_timer_.cancel();
  next_summary_at_ = context_.now + kSummaryInterval;
  for (const auto& [key, group] : std::exchange(groups_, {})) {
    const auto& [topic, error] = key;
    announce(error, std::to_string(group.messages) + " message(s) for topic \"" + topic +
                        "\" failed with no delivery report: " + code_text(error) +
                        (group.detail.empty() ? "" : " (" + group.detail + ")"));
  }
  if (const int64_t count = std::exchange(ungrouped_messages_, 0); count > 0) {
    announce(ungrouped_error_,
             std::to_string(count) +
                 " more message(s) failed with no delivery report, the last with: " +
                 code_text(ungrouped_error_));
  }
}

// An error callback runs only in a poll, which a program without reports may never make.
void UnreportedFailures::announce(Code error, const std::string& text) {
  context_.log(kLogError, "UNDELIVERED", text);
  context_.post_error(error, text);
}

}  // namespace shim
