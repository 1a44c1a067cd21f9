#include "simulator/spool/history.h"

namespace shim::sim {

History::History(Site& site, const Scenario& scenario) : site_(site), scenario_(scenario) {
  site.ledger.on_report = [this](const Batch& batch, HandleId handle) {
    batch.for_each_message([&](const Message& message, size_t index) {
      if (reader_of(message.ticket) == handle &&
          wants_report(message.ticket, batch.outcome.failed()))
        note_report(batch, message, index);
    });
  };
}

History::Fate& History::fate(size_t id) {
  fates_.resize(site_.ledger.size());
  return fates_.at(id);
}

void History::note_line(const Print& line) {
  if (line.text.find("message(s) may repeat") != std::string::npos)
    repeats_announced_ += std::stoll(line.text);
  may_repeat_unsaid_ |= line.text.ends_with("a retry can duplicate them");
}

void History::note_report(const Batch& batch, const Message& message, size_t index) {
  const Ledger& ledger = site_.ledger;
  const Outcome& outcome = batch.outcome;
  const auto id = static_cast<size_t>(message.ticket.token);
  Fate& known = fate(id);
  known.reports++;
  ledger.require(!known.firm || progress_is_damaged_, id, "came back after its report");
  const bool is_awaited = has_flag(message.ticket, Ticket::kAwaited);
  if (outcome.error == Code::LocalFatal || outcome.error == Code::LocalDestroy)
    return ledger.require(is_awaited, id, "was reported though it stays in the spool");

  const std::string_view value = as_text(message.record.value.bytes());
  ledger.require(value == ledger.contents(id).value || (is_awaited && outcome.failed()), id,
                 "was reported with another's contents");
  if (reports_are_firm) known.firm = {outcome.persisted, site_.timeline.now()};
  if (outcome.base_offset >= 0)
    known.places_unseen.emplace(batch.partition, outcome.base_offset + static_cast<int64_t>(index));
  if (!outcome.failed()) return;
  known.has_failed = true;
  const bool is_damaged = outcome.error == Code::LocalBadMsg && losses_allowed_ > 0;
  ledger.require(!scenario_.forgiving || is_damaged, id,
                 "failed, though every fault could be retried");
  if (outcome.error != Code::LocalMsgTimedOut || scenario_.settings.retries_max != INT32_MAX)
    return;
  ledger.require(outcome.settled_at - ledger[id].produced_at >= ledger[id].settings.message_timeout,
                 id, "expired early");
}

void History::note_purged_unread(size_t count) {
  for (size_t id = 0; id < count; id++) fate(id).may_be_lost = true;
}

void History::note_progress_failed(Instant since) {
  for (Fate& known : fates_) {
    if (known.firm && known.firm->at >= since && !known.has_failed) known.firm.reset();
  }
}

void History::note_power_cut() {
  for (size_t id = 0; id < site_.ledger.size(); id++) {
    Fate& known = fate(id);
    known.may_be_lost |= site_.ledger[id].produced_at >= synced_until_;
    if (known.firm && known.firm->at >= synced_until_) known.firm.reset();
  }
  has_lost_power_ = true;
  may_repeat_unsaid_ |= scenario_.settings.spool.sync_interval > 0;
}

// One changed byte costs one message at most.
void History::note_damage(const std::string& file_name) {
  may_repeat_unsaid_ = true;
  progress_is_damaged_ |= file_name.ends_with(".progress");
  losses_allowed_ += file_name.ends_with(".messages") ? 1 : 0;
}

void History::check_promises_kept(size_t first) {
  const Ledger& ledger = site_.ledger;
  for (size_t id = first; id < ledger.size(); id++)
    ledger.require(!ledger[id].draft.awaited || fate(id).reports == 1, id, "was awaited in vain");
}

bool History::promises_once() const {
  return scenario_.mode != Scenario::Mode::Plain && !may_repeat_unsaid_ &&
         site_.deleted_logs.empty();
}

void History::check_log(const Log& log) {
  const Ledger& ledger = site_.ledger;
  const auto plan = std::ranges::find(scenario_.topics, log.topic, &Scenario::TopicPlan::name);
  const bool has_grown =
      std::ssize(site_.cluster.topics().find(log.topic)->partitions) > plan->partition_count;
  size_t newest = 0;
  for (const mock::LoggedRecord& record : log.records->read(mock::Isolation::ReadUncommitted)) {
    const size_t id = ledger.identify(record);
    Fate& known = fate(id);
    const int32_t asked = ledger[id].draft.partition;
    ledger.require(ledger[id].topic == log.topic && (asked < 0 || asked == log.partition), id,
                   "is in another partition");
    ledger.require(!known.firm || known.firm->persisted != Persisted::No || progress_is_damaged_,
                   id, "is in the log, and was reported as not persisted");
    known.places_unseen.erase({log.partition, record.offset});
    // A partition that is chosen late depends on how many there are by then.
    const bool has_a_turn = !known.has_failed && (asked >= 0 || !has_grown);
    if (known.copies++ > 0 || !has_a_turn || !promises_once() || repeats_announced_ > 0) continue;
    ledger.require(id >= newest, id, "was overtaken");
    newest = id;
  }
}

void History::check(const std::vector<Log>& logs, Tally& tally) {
  const Ledger& ledger = site_.ledger;
  for (const Log& log : logs) check_log(log);
  int64_t repeats = 0;
  int64_t losses = 0;
  for (size_t id = 0; id < ledger.size(); id++) {
    const Fate& known = fate(id);
    ledger.require(known.places_unseen.empty(), id, "is not in the log at its reported offset");
    repeats += std::max(known.copies - 1, 0);
    ledger.require(!promises_once() || repeats <= repeats_announced_, id, "is in the log twice");
    if (known.copies > 0 || known.has_failed) continue;
    tally[known.may_be_lost ? "purged unread, or lost before a sync" : "lost to damage"]++;
    ledger.require(known.may_be_lost || ++losses <= losses_allowed_, id, "was lost");
  }
  // A power cut can keep the number of a batch that was never sent, and only some of its messages.
  require(repeats_announced_ == 0 || has_lost_power_ || !scenario_.forgiving || !promises_once(),
          "Repeats were risked without a cause");
  tally["messages"] += static_cast<int64_t>(ledger.size());
  tally["messages that had to arrive once"] +=
      promises_once() ? static_cast<int64_t>(ledger.size()) : 0;
}

}  // namespace shim::sim
