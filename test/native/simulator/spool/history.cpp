#include "simulator/spool/history.h"

#include "producer/spool/format/format.h"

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
  may_repeat_unannounced_ |= line.text.ends_with("a retry can duplicate them");
  has_progress_failed_ |= line.text.find("Sending goes on without") != std::string::npos;
  for (const char* words : {" is damaged", " missing", " is blank"})
    is_damage_reported_ |= line.text.find(words) != std::string::npos;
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
  if (outcome.failed()) note_failure(id, outcome);
}

// Nothing deliverable is dropped: only these end a message that no broker has acknowledged.
void History::note_failure(size_t id, const Outcome& outcome) {
  const Ledger& ledger = site_.ledger;
  const Micros timeout = ledger[id].settings.message_timeout;
  Fate& known = fate(id);
  known.has_failed = true;
  switch (outcome.error) {
    case Code::InvalidRecord:
    case Code::InvalidTimestamp:
    case Code::InvalidMsg:
    case Code::MsgSizeTooLarge:
      return ledger.require(may_set_aside(), id, "was set aside, though no broker refuses it");
    case Code::LocalMsgTimedOut:
      ledger.require(timeout > 0 && outcome.settled_at - ledger[id].produced_at >= timeout, id,
                     "expired early");
      break;
    case Code::LocalPurgeQueue:
    case Code::LocalPurgeInflight:
      ledger.require(has_purged_, id, "was purged, though nobody asked for that");
      break;
    case Code::LocalBadMsg:
      ledger.require(losses_allowed_ > 0, id, "was lost to damage, though there was none");
      break;
    default:
      // Memory ran out between the record of its end and its report.
      ledger.require(outcome.error == Code::LocalCritSysResource && scenario_.memory_fails, id,
                     ("was dropped for " + code_name(outcome.error)).c_str());
  }
  known.is_dropped = true;
}

void History::note_purged_unread(size_t count) {
  for (size_t id = 0; id < count; id++) fate(id).may_be_lost = true;
}

void History::note_end(Instant began_at) {
  if (!std::exchange(has_progress_failed_, false)) return;
  may_repeat_unannounced_ = may_miss_damage_ = true;
  for (Fate& known : fates_) {
    if (known.firm && known.firm->at >= began_at) known.firm.reset();
  }
}

void History::note_power_cut() {
  for (size_t id = 0; id < site_.ledger.size(); id++) {
    Fate& known = fate(id);
    known.may_be_lost |= id >= synced_count_ && site_.ledger[id].produced_at >= synced_until_;
    if (known.firm && known.firm->at >= synced_until_) known.firm.reset();
  }
  has_lost_power_ = true;
  may_repeat_unannounced_ |= scenario_.settings.spool.sync_interval > 0;
}

// One changed byte costs one message at most.
void History::note_damage(const std::string& file_name, ModelDisk::Damage kind, size_t offset) {
  const bool is_whole_file = kind != ModelDisk::Damage::ChangedByte;
  may_miss_damage_ |= std::exchange(is_damaged_, true) || scenario_.memory_fails;
  is_damage_reported_ = false;
  if (file_name.ends_with(".progress")) {
    progress_is_damaged_ = true;
    has_lost_progress_ |= is_whole_file;
    may_repeat_unannounced_ |= !is_whole_file || may_miss_damage_;
  } else if (file_name.ends_with(".messages")) {
    has_lost_segment_ |= is_whole_file;
    has_damaged_header_ |= offset < spool::FileHeader::kBytes;
    losses_allowed_++;
    may_repeat_unannounced_ = true;
  }
}

void History::check_promises_kept(size_t first) {
  const Ledger& ledger = site_.ledger;
  for (size_t id = first; id < ledger.size(); id++)
    ledger.require(!ledger[id].draft.awaited || fate(id).reports == 1, id, "was awaited in vain");
}

bool History::promises_once() const {
  return scenario_.mode != Scenario::Mode::Plain && !may_repeat_unannounced_ &&
         !(has_lost_progress_ && is_damage_reported_) && site_.deleted_logs.empty();
}

// Before Produce v8, a broker calls an invalid record corrupt. No producer can then tell two
// corruptions of a batch from a refusal, and retrying for ever would block the partition.
bool History::may_set_aside() const {
  return !scenario_.forgiving || (scenario_.calls_invalid_corrupt() && site_.corruptions >= 2);
}

// A frame's checksum depends on its segment's number, which the header and the name both give. A
// file that has lost both cannot be read. It is reported, and kept.
bool History::may_lose_whole_file() const {
  return has_lost_segment_ || (has_swapped_ && has_damaged_header_);
}

bool History::has_grown(const Scenario::TopicPlan& plan) const {
  return std::ssize(site_.cluster.topics().find(plan.name)->partitions) > plan.partition_count;
}

void History::check_log(const Log& log) {
  const Ledger& ledger = site_.ledger;
  const auto plan = std::ranges::find(scenario_.topics, log.topic, &Scenario::TopicPlan::name);
  const bool has_fixed_count = !has_grown(*plan);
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
    const bool has_a_turn = !known.has_failed && (asked >= 0 || has_fixed_count);
    if (known.copies++ > 0 || !has_a_turn || !promises_once() || repeats_announced_ > 0) continue;
    ledger.require(id >= newest, id, "was overtaken");
    newest = id;
  }
}

void History::check(const std::vector<Log>& logs, const std::set<size_t>& set_aside, Tally& tally) {
  const Ledger& ledger = site_.ledger;
  for (const Log& log : logs) check_log(log);
  int64_t repeats = 0;
  int64_t losses = 0;
  for (size_t id = 0; id < ledger.size(); id++) {
    const Fate& known = fate(id);
    ledger.require(known.places_unseen.empty(), id, "is not in the log at its reported offset");
    repeats += std::max(known.copies - 1, 0);
    ledger.require(!promises_once() || repeats <= repeats_announced_, id, "is in the log twice");
    ledger.require(!set_aside.contains(id) || may_set_aside(), id, "is set aside");
    if (known.copies > 0 || known.is_dropped || set_aside.contains(id)) continue;
    tally[known.may_be_lost ? "purged unread, or lost before a sync" : "lost to damage"]++;
    ledger.require(known.may_be_lost || may_lose_whole_file() || ++losses <= losses_allowed_, id,
                   "was lost");
    ledger.require(
        known.may_be_lost || !may_lose_whole_file() || is_damage_reported_ || may_miss_damage_, id,
        "was lost in silence");
  }
  // A power cut can keep the number of a batch that was never sent, and only some of its messages.
  // A batch that may be stored must be numbered anew before it is split to find a refused record.
  // In a topic that has grown, a message that is placed late can land between two recovered
  // batches. The second batch then cannot prove that a restarted broker has stored the first.
  const bool has_any_grown =
      std::ranges::any_of(scenario_.topics, [this](const auto& plan) { return has_grown(plan); });
  require(repeats_announced_ == 0 || has_lost_power_ || may_set_aside() || has_any_grown ||
              !promises_once(),
          "Repeats were risked without a cause");
  tally["set aside"] += std::ssize(set_aside);
  tally["messages"] += static_cast<int64_t>(ledger.size());
  tally["messages that had to arrive once"] +=
      promises_once() ? static_cast<int64_t>(ledger.size()) : 0;
}

}  // namespace shim::sim
