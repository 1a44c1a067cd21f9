#include "simulator/ledger.h"

#include "support/allocation_faults.h"

namespace shim::sim {
namespace {

Field field_of(const NullableString& text) {
  return text ? Field{as_bytes(*text).data(), static_cast<int32_t>(text->size())} : Field{};
}

// Whatever still reads the bytes after the loan finds others.
LoanPtr lend(const std::string& value) {
  const auto memory = std::make_shared<std::string>(value);
  return {new Loan{as_bytes(*memory)}, [memory](const Loan* ended) {
            std::ranges::fill(*memory, '9');
            delete ended;
          }};
}

// A report leaves out what the list names, and its reader skips by the tickets.
void require_held_values_listed(const Batch& batch) {
  std::vector<std::pair<size_t, size_t>> found;
  Bytes rest = batch.records.bytes();
  for (const Ticket& ticket : batch.tickets) {
    const Field value = take_record(rest).value_or(PlacedRecord{}).record.value;
    if (has_flag(ticket, Ticket::kPayloadIsHeld))
      found.emplace_back(static_cast<size_t>(value.data - batch.records.data()), value.size());
  }
  const auto as_pair = [](Extent held) { return std::pair<size_t, size_t>(held.at, held.size); };
  require(std::ranges::equal(batch.held_values, found, {}, as_pair),
          "A batch lists the values that their senders hold");
}

}  // namespace

void require(bool holds, const char* promise) {
  if (!holds) throw Violation(promise);
}

std::vector<Log> logs_of(mock::Cluster& cluster) {
  std::vector<Log> logs;
  for (const TopicMetadata& topic : cluster.topics().describe_all()) {
    int32_t index = 0;
    for (const mock::Partition& partition : cluster.topics().find(topic.name)->partitions) {
      logs.push_back({topic.name, index++, partition.log});
    }
  }
  return logs;
}

// Keys may be null or empty, and timestamps go back as well as forward.
mock::LoggedRecord Ledger::contents(size_t id) const {
  mock::LoggedRecord record;
  record.timestamp_ms = kFirstTimestampMs + static_cast<int64_t>(id * 7919 % 1000);
  if (id % 3 != 0) record.key = std::string(id % 7, static_cast<char>(id));
  record.value = std::to_string(id) + std::string(entries_.at(id).draft.padding, '\0');
  if (id % 4 == 0) record.headers = {{"h", std::nullopt}};
  return record;
}

Code Ledger::produce(Producer& producer, Topic& topic, const Draft& draft) {
  static constexpr std::array<uint8_t, 3> kHeaderWithNullValue{2, 'h', 1};
  const size_t id = entries_.size();
  entries_.push_back(
      {topic.name, topic.index, topic.settings, draft, producer.context().settings.clock()});
  const mock::LoggedRecord record = contents(id);
  Message message{{field_of(record.key), field_of(record.value)},
                  draft.partition,
                  record.timestamp_ms,
                  entries_.back().produced_at,
                  {.token = static_cast<double>(id), .sender = draft.sender}};
  if (!record.headers.empty()) {
    message.record.header_count = 1;
    message.record.headers = kHeaderWithNullValue;
  }
  message.ticket.flags = Ticket::kReportFailure | Ticket::kReportSuccess;
  if (id % 3 == 0 && !producer.front_stage().keeps_messages())
    message.ticket.flags |= Ticket::kPayloadIsHeld;
  // Long runs, so that some batches need no contents at all and others change midway.
  if (id / 50 % 2 == 1) message.ticket.flags |= Ticket::kNoContents;
  if (draft.own_partitioner) {
    message.partition = kUnassignedPartition;
    message.ticket.flags |= Ticket::kAskPartitioner;
  }
  if (draft.awaited) {
    message.ticket.flags |= Ticket::kAwaited | Ticket::kTokenIsSlot;
    producer.front_stage().note_opaque(draft.sender, message.ticket.token);
  }
  const LoanPtr loan = draft.lent ? lend(*record.value) : nullptr;
  if (loan) message.loan = &loan;
  samples::RingWriter& ring = rings_.at(draft.sender);
  entries_.back().leased = ring.write(topic, message);
  const Code refusal = entries_.back().leased ? Code::NoError : ring.submit(producer);
  if (refusal == Code::NoError) {
    entries_.back().loan = loan;
    entries_.back().borrowed = loan.use_count() > 1;
    unreported_++;
    undecided_ += draft.own_partitioner ? 1 : 0;
  } else {
    entries_.pop_back();
  }
  return refusal;
}

void Ledger::play_partitioner(Producer& producer, HandleId handle) {
  producer.begin_call(producer.context().settings.clock());
  while (const WaitingChunk* chunk = producer.undecided_chunk(handle)) {
    std::vector<int32_t> partitions;
    for (const Ticket& ticket : chunk->batch->tickets) {
      partitions.push_back(entries_.at(static_cast<size_t>(ticket.token)).draft.partition);
    }
    samples::fallibly(
        [&] { producer.decide(handle, chunk->batch->topic_index, chunk->serial, partitions); });
  }
}

// Like a poll, it leaves a lease open.
void Ledger::serve(Producer& producer, HandleId handle) {
  samples::RingWriter& ring = rings_.at(handle);
  ring.resize(producer);
  if (undecided_ > 0) play_partitioner(producer, handle);
  Inbox& inbox = producer.handle_state(handle).inbox;
  while (const auto event = inbox.take()) {
    if (const auto* report = std::get_if<Report>(&*event)) {
      on_report ? on_report(*report->batch, handle) : note(*report->batch, handle);
      inbox.leave_served(report->load);
      if (!ring.is_leased()) producer.release_served(handle);
    } else if (on_notice) {
      on_notice(std::get<Notice>(*event));
    }
  }
}

void Ledger::note(const Batch& batch, HandleId handle) {
  const Outcome& outcome = batch.outcome;
  require_held_values_listed(batch);
  batch.for_each_message([&](const Message& message, size_t index) {
    if (reader_of(message.ticket) != handle) return;
    const auto id = static_cast<size_t>(message.ticket.token);
    Entry& entry = entries_.at(id);
    require(!std::exchange(entry.reported, true), id, "was reported twice");
    unreported_--;
    undecided_ -= entry.draft.own_partitioner ? 1 : 0;
    entry.error = outcome.error;
    entry.detail = outcome.detail;
    entry.persisted = outcome.persisted;
    entry.partition = batch.partition;
    entry.settled_at = outcome.settled_at;
    if (outcome.base_offset >= 0) entry.offset = outcome.base_offset + static_cast<int64_t>(index);
    entry.enqueued_at = message.enqueued_at;
    require(message.enqueued_at >= entry.produced_at, id, "had its deadline start early");
    require(batch.reports_contents() ||
                (!outcome.failed() && has_flag(message.ticket, Ticket::kNoContents)),
            id, "was reported without the contents that it needs");
    const std::string_view value = as_text(message.record.value.bytes());
    const bool matches = entry.draft.lent && has_flag(message.ticket, Ticket::kPayloadIsHeld)
                             ? value.size() == contents(id).value->size()
                             : value == contents(id).value;
    require(matches && batch.topic_index == entry.topic_index, id,
            "was reported with another's contents");
  });
}

int64_t Ledger::loans_out() const {
  return std::ranges::count_if(entries_, [](const Entry& entry) { return !entry.loan.expired(); });
}

bool Ledger::all_delivered(size_t from) const {
  return std::ranges::all_of(std::span(entries_).subspan(from), &Entry::delivered);
}

std::string Ledger::describe(size_t id) const {
  constexpr std::array kStatuses{"not persisted", "possibly persisted", "persisted"};
  const Entry& entry = entries_.at(id);
  const std::string name = "Message " + std::to_string(id) + " for " + entry.topic;
  if (!entry.reported) return name;
  return name + " [" + std::to_string(entry.partition) + "] (" + code_name(entry.error) + ", " +
         kStatuses.at(static_cast<size_t>(entry.persisted)) + ", offset " +
         std::to_string(entry.offset) + ")";
}

void Ledger::require(bool holds, size_t id, const char* complaint) const {
  if (!holds) throw Violation(describe(id) + " " + complaint);
}

size_t Ledger::identify(const mock::LoggedRecord& record) const {
  const size_t id = std::stoul(record.value.value());
  const mock::LoggedRecord sent = contents(id);
  require(record.key == sent.key && record.value == sent.value && record.headers == sent.headers &&
              record.timestamp_ms == sent.timestamp_ms,
          id, "was changed on its way");
  return id;
}

void Ledger::check_log(const Log& log, Promises promises,
                       std::vector<bool>& found_as_reported) const {
  std::vector<bool> seen(size());
  size_t newest = 0;
  for (const mock::LoggedRecord& record : log.records->read(mock::Isolation::ReadUncommitted)) {
    const size_t id = identify(record);
    const Entry& entry = entries_[id];
    require(entry.persisted != Persisted::No, id, "is in the log");
    require(entry.topic == log.topic && entry.partition == log.partition, id,
            "is in another partition");
    if (entry.offset == record.offset || entry.offset == kNoOffset) found_as_reported[id] = true;
    // A late copy of a delivered message may also reach a topic that was created again.
    const bool delivered_here = entry.delivered() && entry.offset == record.offset;
    if (seen[id]) {
      require(!promises.no_duplicates, id, "is in the log twice");
    } else if (delivered_here ? promises.order : promises.order_of_failed) {
      require(id >= newest, id, "was overtaken");
      newest = id;
    }
    seen[id] = true;
  }
}

void Ledger::check(const std::vector<Log>& logs,
                   const std::function<Promises(const Log&)>& promises_for) const {
  for (size_t id = 0; id < size(); id++) require(entries_[id].reported, id, "got no report");
  std::vector<bool> found_as_reported(size());
  for (const Log& log : logs) check_log(log, promises_for(log), found_as_reported);
  for (size_t id = 0; id < size(); id++) {
    const Entry& entry = entries_[id];
    const bool acknowledged = entry.delivered() && entry.settings.acks != 0;
    require(acknowledged == (entry.persisted == Persisted::Yes), id, "has the wrong status");
    require(!acknowledged || found_as_reported[id], id, "is not in the log at that offset");
    require(entry.draft.partition == kUnassignedPartition || !entry.delivered() ||
                entry.draft.partition == entry.partition,
            id, "was meant for another partition");
  }
}

std::vector<bool> Ledger::committed(const std::vector<Log>& logs) const {
  std::vector<bool> seen(size());
  for (const Log& log : logs) {
    for (const auto& record : log.records->read(mock::Isolation::ReadCommitted)) {
      seen[identify(record)] = true;
    }
  }
  return seen;
}

}  // namespace shim::sim
