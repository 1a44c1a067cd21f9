#include "binding/report_pack.h"

#include <array>

#include "protocol/wire.h"
#include "runtime/prefetch.h"

namespace shim {
namespace {

// Flags that only a packed ticket has.
constexpr uint16_t kForeign = 0x4000;    // Not this reader's report.
constexpr uint16_t kBlameless = 0x8000;  // It failed for another record's fault.

constexpr size_t kRecordsAhead = 8;

constexpr size_t kDescriptorFields = 17;
using Descriptor = std::array<double, kDescriptorFields>;

bool holds_payloads(const Batch& batch) {
  return (batch.any_ticket_flags & Ticket::kPayloadIsHeld) != 0;
}

// Calls `take` with the stretches of the records that are not payloads held by their senders.
template <class Take>
void for_each_stretch(const Batch& batch, Take take) {
  const uint8_t* from = batch.records.data();
  if (holds_payloads(batch)) {
    batch.for_each_message([&](const Message& message, size_t /*index*/) {
      if (!message.ticket.has(Ticket::kPayloadIsHeld)) return;
      const Field& value = message.record.value;
      // Each record says where the next is, but they are often of a size.
      const auto stride = static_cast<size_t>(value.data + value.size() - from);
      prefetch(from, 2 * kCacheLine, kRecordsAhead * stride);
      take(Bytes(from, value.data));
      from = value.data + value.size();
    });
  }
  take(Bytes(from, batch.records.data() + batch.records.size()));
}

size_t packed_size(const Batch& batch) {
  // Usual for large payloads, whose records are slow to walk: each is in another cache line.
  if ((batch.all_ticket_flags & Ticket::kPayloadIsHeld) != 0)
    return batch.records.size() - static_cast<size_t>(batch.value_bytes);
  size_t size = 0;
  for_each_stretch(batch, [&](Bytes stretch) { size += stretch.size(); });
  return size;
}

void copy_tickets(const Batch& batch, HandleId reader, Ticket* out) {
  std::ranges::copy(batch.tickets, out);
  const Outcome& outcome = batch.outcome;
  if (!batch.mixed && outcome.culprits.empty()) return;
  for (size_t i = 0; i < batch.count(); i++) {
    Ticket& ticket = out[i];
    const bool settled = batch.state == Batch::State::Settled;
    const bool ours = settled ? ticket.reader() == reader && ticket.wants_report(outcome.failed())
                              : ticket.sender == reader;
    if (!ours) ticket.flags |= kForeign;
    if (!outcome.culprits.empty() &&
        !std::ranges::binary_search(outcome.culprits, static_cast<int32_t>(i))) {
      ticket.flags |= kBlameless;
    }
  }
}

// -1 if the packed tickets may differ.
int common_flags(const Batch& batch) {
  const bool alike = !batch.mixed && batch.outcome.culprits.empty() &&
                     batch.any_ticket_flags == batch.all_ticket_flags;
  return alike ? batch.all_ticket_flags : -1;
}

template <class... Numbers>
Descriptor describe(Numbers... numbers) {
  static_assert(sizeof...(Numbers) == kDescriptorFields);
  return {static_cast<double>(numbers)...};
}

}  // namespace

// The layout: a descriptor for each batch, then all tickets, then each batch's records and detail.
Napi::Value pack_reports(Napi::Env env, std::span<const Report> reports, HandleId reader,
                         std::span<uint8_t> slab, size_t at) {
  size_t tickets_at = reports.size() * sizeof(Descriptor);
  size_t bytes_at = tickets_at;
  size_t byte_count = 0;
  for (const Report& report : reports) prefetch(report.batch.get(), sizeof(Batch));
  for (const Report& report : reports) {
    prefetch(report.batch->tickets.data());
    prefetch(report.batch->records.data());
    bytes_at += report.batch->count() * sizeof(Ticket);
    byte_count += report.batch->outcome.detail.size();
    byte_count += packed_size(*report.batch);
  }
  Napi::Buffer<uint8_t> own;
  if (at + bytes_at + byte_count > slab.size()) {
    own = Napi::Buffer<uint8_t>::New(env, bytes_at + byte_count);
    at = 0;
  }
  uint8_t* const start = own.IsEmpty() ? slab.data() : own.Data();
  tickets_at += at;
  bytes_at += at;
  auto* descriptor = reinterpret_cast<Descriptor*>(start + at);
  for (const auto& [batch, load, bytes] : reports) {
    const Outcome& outcome = batch->outcome;
    copy_tickets(*batch, reader, reinterpret_cast<Ticket*>(start + tickets_at));
    uint8_t* end = start + bytes_at;
    for_each_stretch(*batch, [&](Bytes stretch) { end = store_bytes(end, stretch); });
    const auto detail_at = static_cast<size_t>(end - start);
    store_bytes(end, as_bytes(outcome.detail));
    *descriptor++ =
        describe(tickets_at, batch->count(), batch->topic_index, batch->partition, outcome.error,
                 outcome.persisted, outcome.base_offset, outcome.log_append_time_ms,
                 outcome.broker_id, batch->header.base_timestamp_ms,
                 outcome.settled_at - batch->first_enqueued_at, load.messages, load.bytes, bytes_at,
                 detail_at, outcome.detail.size(), common_flags(*batch));
    tickets_at += batch->count() * sizeof(Ticket);
    bytes_at = detail_at + outcome.detail.size();
  }
  if (!own.IsEmpty()) return own;
  return Napi::Number::New(env, static_cast<double>(bytes_at));
}

}  // namespace shim
