#pragma once

#include <algorithm>
#include <atomic>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/batch_header.h"
#include "protocol/crc32c.h"
#include "protocol/error_code.h"
#include "protocol/wire.h"
#include "runtime/assertion.h"
#include "runtime/message.h"
#include "runtime/vectors.h"

namespace shim {

// The numbers are those of rd_kafka_msg_status_t.
enum class Persisted : uint8_t { No, Possibly, Yes };

inline constexpr int64_t kNoOffset = -1001;

struct Outcome {
  Code error = Code::NoError;
  Persisted persisted = Persisted::No;
  int64_t base_offset = kNoOffset;
  int64_t log_append_time_ms = -1;
  int32_t broker_id = -1;
  Instant settled_at = 0;
  std::string detail;             // The broker's text for a failure, or the cause of a timeout.
  std::vector<int32_t> culprits;  // Sorted; the records that the broker blames, if it names any.

  bool failed() const { return error != Code::NoError; }
};

// The fields by which a broker recognises a batch as a duplicate. A spool stores them.
struct BatchNumber {
  int32_t partition = 0;
  ProducerIdentity producer;
  int32_t base_sequence = -1;
  Uuid topic_id{};
  std::string cluster_id;
};

// What is known of a batch under its current sequence number. A new number starts afresh.
struct SequenceStatus {
  bool in_doubt = false;   // An attempt may have been stored.
  bool overtaken = false;  // A later batch may be in the log.
  // The broker does not recognise this batch, so the next batch is sent to show whether this batch
  // is stored. See storage_proof.h.
  bool awaits_proof = false;
  // Set once a later batch has proved that this batch is stored. `kNoOffset` if its offset is
  // unknown.
  std::optional<int64_t> proven_offset;
};

// Where in a batch's records a value lies.
struct Extent {
  uint32_t at = 0;
  uint32_t size = 0;
};

struct Batch;
using BatchPtr = std::shared_ptr<Batch>;
using BatchList = std::list<BatchPtr>;

// Records of one partition, in wire format.
//
// The producer's lock guards a batch, with two exceptions. The records never change once the state
// has left Open, and the tickets once it is Settled, so any thread with a BatchPtr may then read
// them. While the state is Compressing, `compressed` belongs to the compressing thread.
//
// A lent value has room in `records`, but that gap is never written: a frame sends the loan in its
// place. A batch with loans is never compressed, and releases its loans when it settles.
struct Batch {
  enum class State : uint8_t { Open, Compressing, Ready, InFlight, Settled };

  Buffer records;
  std::vector<Ticket> tickets;
  // Where the held payloads lie, in order. Reports leave those out, and finding them by a walk of
  // the records would cost one cache miss after another.
  std::vector<Extent> held_values;
  // One for each record, up to the first record whose report needs contents.
  std::vector<RecordSummary> summaries;
  std::vector<Gap> gaps;    // In order.
  int64_t value_bytes = 0;  // What counts against the queue's byte limit.
  Instant first_enqueued_at = 0;
  Instant last_enqueued_at = 0;
  Instant lingers_until = 0;  // 0 until `Sender` has first scheduled the batch.
  uint16_t any_ticket_flags = 0;
  uint16_t all_ticket_flags = UINT16_MAX;
  HandleId first_sender = kOwner;
  bool mixed = false;  // Its tickets differ in sender or routing.
  State state = State::Open;
  BatchHeader header;
  bool goes_uncompressed = false;  // Whether the topic had no codec when the batch was started.
  PartialChecksum checksum;        // Of the uncompressed records.

  Buffer compressed;  // Empty if the records are sent uncompressed.
  int32_t topic_index = -1;
  int32_t partition = kUnassignedPartition;
  BatchList::iterator position;
  std::shared_ptr<void> topic_pin;  // Keeps `topic_index` valid until its reports are read.

  std::atomic<size_t>* meter = nullptr;  // Its pool's count of the memory in use.
  size_t metered_bytes = 0;

  int64_t attempts = 0;
  int64_t retries_spent = 0;
  // How often a broker has refused the batch's sequence number while no attempt under that number
  // could have been stored.
  int64_t numbers_refused = 0;
  bool was_called_corrupt = false;
  bool expects_reply = true;  // For the last attempt. The topic's acks may have risen since.
  SequenceStatus sequence_status;
  Outcome outcome;  // Its persisted status and broker build up over the attempts.

  // Only with a spool.
  std::vector<uint64_t> serials;
  // The number under which an earlier producer may have sent the batch.
  std::shared_ptr<const BatchNumber> inherited;
  uint64_t number_receipt = 0;  // 0 until its number is stored.
  int64_t spooled_bytes = 0;    // Of its keys, values and headers.

  size_t count() const { return tickets.size(); }
  bool has_sequence() const { return header.base_sequence >= 0; }
  bool possibly_persisted() const { return outcome.persisted != Persisted::No; }
  void note_possibly_persisted() {
    outcome.persisted = Persisted::Possibly;
    sequence_status.in_doubt = has_sequence();
  }
  bool reports_contents() const {
    return state != State::Settled || outcome.failed() || summaries.size() != count();
  }
  Bytes wire_records() const { return compressed.empty() ? records.bytes() : compressed.bytes(); }

  // The batch's allocated memory, used or not.
  size_t footprint() const {
    return sizeof(Batch) + records.capacity() + compressed.capacity() +
           tickets.capacity() * sizeof(Ticket) + held_values.capacity() * sizeof(Extent) +
           summaries.capacity() * sizeof(RecordSummary) + serials.capacity() * sizeof(uint64_t);
  }

  // Whether a lent value differs from when it was checksummed. Only its sender can have done that.
  bool has_changed_loan() const;

  void check_invariants() const;

  // Call after a change of capacity.
  void update_meter() {
    SHIM_ASSERT(state != State::Compressing);
    const size_t before = std::exchange(metered_bytes, footprint());
    if (meter != nullptr) *meter += metered_bytes - before;
  }

  // Returns false if the message would take a batch that has records past `bytes_max`. Nothing is
  // added then, or if the call throws.
  [[gnu::flatten]] bool append(const Message& message, size_t bytes_max) {
    SHIM_ASSERT(state == State::Open);
    const int32_t index = header.record_count;
    if (index == 0) begin_with(message);
    const int64_t timestamp_delta = message.timestamp_ms - header.base_timestamp_ms;
    const size_t body_size = record_body_size(message.record, timestamp_delta, index);
    const size_t size = record_size(body_size);
    if (index > 0 && kBatchHeaderBytes + records.size() + size > bytes_max) return false;
    if (size > records.capacity() - records.size() || tickets.size() == tickets.capacity())
      grow(size);
    const bool is_held = has_flag(message.ticket, Ticket::kPayloadIsHeld);
    if (is_held && held_values.size() == held_values.capacity()) grow(held_values);
    const bool is_summarized = has_flag(message.ticket, Ticket::kNoContents) &&
                               summaries.size() == count() &&
                               std::in_range<int32_t>(timestamp_delta);
    if (is_summarized && summaries.size() == summaries.capacity()) grow(summaries);
    if (message.loan != nullptr) make_room(gaps);
    if (message.serial != 0) {
      serials.push_back(message.serial);
      spooled_bytes += static_cast<int64_t>(message.record.content_size());
    }

    const Ticket& ticket = message.ticket;
    uint8_t* at = records.extend(size);
    tickets.emplace_back(ticket).enqueued_after =
        static_cast<int32_t>(message.enqueued_at - first_enqueued_at);
    if (is_summarized) {
      summaries.push_back({static_cast<int32_t>(message.record.key.size()),
                           static_cast<int32_t>(message.record.value.size()),
                           static_cast<int32_t>(timestamp_delta)});
    }
    header.record_count++;
    any_ticket_flags |= ticket.flags;
    all_ticket_flags &= ticket.flags;
    mixed |= ticket.sender != first_sender ||
             ((any_ticket_flags ^ all_ticket_flags) & kRoutingFlags) != 0;
    value_bytes += static_cast<int64_t>(message.record.value.size());
    last_enqueued_at = std::max(last_enqueued_at, message.enqueued_at);
    header.max_timestamp_ms = std::max(header.max_timestamp_ms, message.timestamp_ms);
    at = store_record_head(at, body_size, message.record, timestamp_delta, index);
    const Bytes value = message.record.value.bytes();
    const auto offset = static_cast<size_t>(at - records.data());
    if (is_held)
      held_values.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(value.size())});
    if (message.loan != nullptr) {
      leave_gap(offset, value, *message.loan);
    } else if (value.size() >= kLargeValueBytes && goes_uncompressed) {
      copy_large_value(offset, value);
    } else {
      store_bytes(at, value);
    }
    store_record_tail(at + value.size(), message.record);
    return true;
  }

  // Catches up on the checksum while the newest records are still in the caches.
  void advance_checksum() {
    constexpr size_t kStepMin = size_t{12} << 10;
    if (records.size() - checksum.size < kStepMin) return;
    checksum = {records.size(), crc32c(records.bytes().subspan(checksum.size), checksum.crc)};
  }

  // Calls `visit(message, index)` for each record, in order.
  template <class Visit>
  void for_each_message(Visit visit) const {
    Bytes rest = records.bytes();
    auto gap = gaps.begin();
    for (size_t i = 0; const auto placed = take_record(rest); i++) {
      Message message{placed->record, partition, header.base_timestamp_ms + placed->timestamp_delta,
                      first_enqueued_at + tickets[i].enqueued_after, tickets[i]};
      if (!serials.empty()) message.serial = serials[i];
      if (gap != gaps.end() && message.record.value.data == records.data() + gap->at) {
        message.record.value.data = gap->loan->bytes.data();
        message.loan = &gap++->loan;
      }
      visit(message, i);
    }
  }

 private:
  static constexpr size_t kLargeValueBytes = 4096;

  [[gnu::noinline]] void grow(size_t record_bytes) {
    make_room(tickets);
    const size_t needed = records.size() + record_bytes;
    if (needed > records.capacity()) records.reserve(std::max(needed, 2 * records.capacity()));
    update_meter();
  }

  template <class Element>
  [[gnu::noinline]] void grow(std::vector<Element>& list) {
    make_room(list);
    update_meter();
  }

  uint32_t checksum_before(size_t offset) const {
    return crc32c({records.data() + checksum.size, records.data() + offset}, checksum.crc);
  }

  [[gnu::noinline]] void copy_large_value(size_t offset, Bytes value) {
    const uint32_t crc = crc32c_copy(records.data() + offset, value, checksum_before(offset));
    checksum = {offset + value.size(), crc};
  }

  // The lent value is checksummed now, so that no later step reads the unwritten gap.
  [[gnu::noinline]] void leave_gap(size_t offset, Bytes value, const LoanPtr& loan) {
    checksum = {offset + value.size(), crc32c_uncached(value, checksum_before(offset))};
    gaps.push_back({offset, loan});
  }

  void begin_with(const Message& message) {
    first_sender = message.ticket.sender;
    first_enqueued_at = last_enqueued_at = message.enqueued_at;
    header.base_timestamp_ms = header.max_timestamp_ms = message.timestamp_ms;
  }
};

}  // namespace shim
