#include "runtime/batch.h"

namespace shim {

bool Batch::has_changed_loan() const {
  if (gaps.empty()) return false;
  const Bytes summed = records.bytes().first(checksum.size);
  uint32_t crc = 0;
  size_t from = 0;
  for (const auto& [at, loan] : gaps) {
    crc = crc32c(loan->bytes, crc32c(summed.subspan(from, at - from), crc));
    from = at + loan->bytes.size();
  }
  return crc32c(summed.subspan(from), crc) != checksum.crc;
}

void Batch::check_invariants() const {
  SHIM_ASSERT(count() > 0 && std::cmp_equal(count(), header.record_count));
  SHIM_ASSERT(serials.empty() || serials.size() == count());
  SHIM_ASSERT(summaries.size() <= count());
  SHIM_ASSERT(gaps.empty() || header.codec == Codec::None);
  SHIM_ASSERT(has_sequence() == header.producer.valid());
  SHIM_ASSERT(!sequence_status.in_doubt || (has_sequence() && possibly_persisted()));
  SHIM_ASSERT(checksum.size <= records.size());

  size_t messages = 0;
  size_t held = 0;
  int64_t bytes = 0;
  uint16_t any_flags = 0;
  uint16_t all_flags = UINT16_MAX;
  for_each_message([&](const Message& message, size_t index) {
    const Ticket& ticket = message.ticket;
    messages++;
    held += has_flag(ticket, Ticket::kPayloadIsHeld) ? 1 : 0;
    bytes += static_cast<int64_t>(message.record.value.size());
    any_flags |= ticket.flags;
    all_flags &= ticket.flags;
    SHIM_ASSERT(mixed || ticket.sender == first_sender);
    if (index < summaries.size()) {
      const RecordSummary& summary = summaries[index];
      SHIM_ASSERT(has_flag(ticket, Ticket::kNoContents));
      SHIM_ASSERT(std::cmp_equal(summary.key_bytes, message.record.key.size()));
      SHIM_ASSERT(std::cmp_equal(summary.value_bytes, message.record.value.size()));
      SHIM_ASSERT(header.base_timestamp_ms + summary.timestamp_delta == message.timestamp_ms);
    }
    SHIM_ASSERT(message.enqueued_at <= last_enqueued_at);
    SHIM_ASSERT(message.timestamp_ms <= header.max_timestamp_ms);
  });
  SHIM_ASSERT(messages == count() && held == held_values.size() && bytes == value_bytes);
  SHIM_ASSERT(any_flags == any_ticket_flags && all_flags == all_ticket_flags);
  SHIM_ASSERT(mixed || ((any_flags ^ all_flags) & kRoutingFlags) == 0);
}

}  // namespace shim
