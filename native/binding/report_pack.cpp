#include "binding/report_pack.h"

#include "protocol/wire.h"

namespace shim {
namespace {

// The next batch's summaries are read as 32-bit words.
size_t aligned(size_t size) { return (size + 3) & ~size_t{3}; }

Bytes summaries_of(const Batch& batch) {
  return {reinterpret_cast<const uint8_t*>(batch.summaries.data()),
          batch.summaries.size() * sizeof(RecordSummary)};
}

size_t packed_size(const Batch& batch) {
  if (!batch.reports_contents()) return summaries_of(batch).size();
  size_t size = batch.records.size();
  for (const Extent& value : batch.held_values) size -= value.size;
  return size;
}

// Leaves out held payloads, which JavaScript still has. Returns the end of the bytes written.
uint8_t* copy_records(const Batch& batch, uint8_t* out) {
  if (!batch.reports_contents()) return store_bytes(out, summaries_of(batch));
  const Bytes records = batch.records.bytes();
  size_t from = 0;
  for (const Extent& held : batch.held_values) {
    out = store_bytes(out, records.subspan(from, held.at - from));
    from = size_t{held.at} + held.size;
  }
  return store_bytes(out, records.subspan(from));
}

void copy_tickets(const Batch& batch, HandleId reader, Ticket* out) {
  std::ranges::copy(batch.tickets, out);
  const Outcome& outcome = batch.outcome;
  if (!batch.mixed && outcome.culprits.empty()) return;
  for (size_t i = 0; i < batch.count(); i++) {
    Ticket& ticket = out[i];
    const bool settled = batch.state == Batch::State::Settled;
    const bool ours = settled
                          ? reader_of(ticket) == reader && wants_report(ticket, outcome.failed())
                          : ticket.sender == reader;
    if (!ours) ticket.flags |= Ticket::kForeign;
    if (!outcome.culprits.empty() &&
        !std::ranges::binary_search(outcome.culprits, static_cast<int32_t>(i))) {
      ticket.flags |= Ticket::kBlameless;
    }
  }
}

// -1 if the packed tickets may differ.
int common_flags(const Batch& batch) {
  const bool alike = !batch.mixed && batch.outcome.culprits.empty() &&
                     batch.any_ticket_flags == batch.all_ticket_flags;
  return alike ? batch.all_ticket_flags : -1;
}

Descriptor describe(const Report& report, size_t tickets_at, size_t records_at, size_t detail_at) {
  const auto number = [](auto value) { return static_cast<double>(value); };
  const Batch& batch = *report.batch;
  const Outcome& outcome = batch.outcome;
  return {.tickets_at = number(tickets_at),
          .count = number(batch.count()),
          .topic = number(batch.topic_index),
          .partition = number(batch.partition),
          .error = number(outcome.error),
          .persisted = number(outcome.persisted),
          .base_offset = number(outcome.base_offset),
          .append_time = number(outcome.log_append_time_ms),
          .broker_id = number(outcome.broker_id),
          .base_timestamp = number(batch.header.base_timestamp_ms),
          .settled_after_micros = number(outcome.settled_at - batch.first_enqueued_at),
          .load_messages = number(report.load.messages),
          .load_bytes = number(report.load.bytes),
          .records_at = number(records_at),
          .has_contents = number(batch.reports_contents()),
          .detail_at = number(detail_at),
          .detail_bytes = number(outcome.detail.size()),
          .common_flags = number(common_flags(batch))};
}

}  // namespace

size_t pack_size(std::span<const Report> reports) {
  size_t size = reports.size() * sizeof(Descriptor);
  for (const Report& report : reports) {
    const Batch& batch = *report.batch;
    size +=
        batch.count() * sizeof(Ticket) + aligned(packed_size(batch) + batch.outcome.detail.size());
  }
  return size;
}

// The layout: a descriptor for each batch, then all tickets, then each batch's records (or their
// summaries) and detail.
void write_pack(std::span<const Report> reports, HandleId reader, uint8_t* memory, size_t at) {
  auto* descriptor = reinterpret_cast<Descriptor*>(memory + at);
  size_t tickets_at = at + reports.size() * sizeof(Descriptor);
  size_t records_at = tickets_at;
  for (const Report& report : reports) records_at += report.batch->count() * sizeof(Ticket);
  for (const Report& report : reports) {
    const Batch& batch = *report.batch;
    copy_tickets(batch, reader, reinterpret_cast<Ticket*>(memory + tickets_at));
    uint8_t* end = copy_records(batch, memory + records_at);
    *descriptor++ = describe(report, tickets_at, records_at, static_cast<size_t>(end - memory));
    tickets_at += batch.count() * sizeof(Ticket);
    records_at =
        aligned(static_cast<size_t>(store_bytes(end, as_bytes(batch.outcome.detail)) - memory));
  }
}

}  // namespace shim
