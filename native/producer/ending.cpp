// The parts of `Producer` that change its `Ending`: the drain, the shutdown and a breakdown.
#include "producer/producer.h"
#include "producer/send/termination_warning.h"

namespace shim {
namespace {

constexpr Micros kBreakdownRetryPause = 50 * kMillisecond;

}  // namespace

bool Producer::begin_drain(HandleId handle) {
  if (context_.settings.drain_timeout == 0 || context_.ending.is_shut_down()) return false;
  handle_state(handle).is_draining = true;
  if (handle == kOwner) context_.ending.phase = Ending::Phase::Draining;
  if (handle == kOwner && !is_drained(handle)) expedite();
  context_.signal();  // Workers can now queue their waiting sends.
  return !handle_state(handle).has_given_up;
}

bool Producer::is_drained(HandleId handle) const {
  const Settings& settings = context_.settings;
  // A transaction that is not committed is aborted, and a spool keeps what is left.
  if (settings.drain_timeout == 0 || settings.transactional_id || front_->keeps_messages())
    return true;
  if (context_.ending.is_shut_down() || has_broken_down()) return true;
  return !context_.handles.has_messages_to_drain(handle) || cluster_.is_unreachable();
}

void Producer::shut_down(bool exiting) {
  if (context_.ending.is_shut_down()) return;
  context_.settings.print_logs |= exiting;
  run_or_break_down([&] {
    unreported_failures_.summarise();
    std::string warning = termination_warning(context_, topics_, timeout_causes_, !exiting);
    if (!warning.empty()) context_.log(kLogWarning, "TERMINATE", std::move(warning));
  });
  context_.ending.phase = Ending::Phase::ShutDown;
  const int log_level = std::exchange(context_.settings.log_level, -1);
  run_or_break_down([&] {
    front_->stop_sending();
    for (const auto& topic : topics_.all()) {
      for (const auto& partition : topic->partitions)
        queues_.fail_if(*partition, Code::LocalDestroy, [](const Batch&) { return true; });
      intake_.fail_waiting(*topic, Code::LocalDestroy);
    }
  });
  fail_all_after_breakdown();
  context_.settings.log_level = log_level;
  front_->close(!has_broken_down());
  context_.settings.log_level = -1;
  context_.signal();
}

void Producer::handle_out_of_memory() noexcept {
  if (has_broken_down()) return;
  context_.ending.breakdown = {.must_announce = !context_.fatal, .fail_messages_at = context_.now};
  // The text is short enough to need no allocation.
  if (!context_.fatal) context_.fatal = {Code::LocalCritSysResource, "Out of memory"};
  context_.commands.clear();
  rings_.end_lease_at_breakdown();
  context_.signal();
}

// Each step is all or nothing, so a later call resumes from where memory ran out.
void Producer::fail_all_after_breakdown() noexcept {
  auto& breakdown = context_.ending.breakdown;
  if (!breakdown) return;
  const Code error =
      context_.ending.is_shut_down() ? Code::LocalDestroy : Code::LocalCritSysResource;
  breakdown->fail_messages_at = kNever;
  try {
    for (const auto& topic : topics_.all()) {
      for (const auto& partition : topic->partitions) queues_.abandon(*partition, error);
    }
    rings_.unload_after_breakdown();
    front_->stop_sending();
    for (const auto& topic : topics_.all()) intake_.fail_waiting(*topic, error);
    if (breakdown->must_announce) context_.announce_fatal();
    breakdown->must_announce = false;
  } catch (const std::bad_alloc&) {
    breakdown->fail_messages_at = context_.now + kBreakdownRetryPause;
  }
}

}  // namespace shim
