// Generated from scripts/generate/layout-table.ts by `npm run generate`. Do not edit.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace shim {

// Kept with each record in a batch: which handle sent it, and how to report it.
struct Ticket {
  static constexpr uint16_t kReportFailure = 1;
  static constexpr uint16_t kReportSuccess = 2;
  static constexpr uint16_t kToOwner = 4;
  // The token is a slot, which its handle must vacate even without a report.
  static constexpr uint16_t kTokenIsSlot = 8;
  // JavaScript holds the payload, so the report needs no copy.
  static constexpr uint16_t kPayloadIsHeld = 16;
  // The message waits for its handle's partitioner callback.
  static constexpr uint16_t kAskPartitioner = 32;
  // A promise waits for its report.
  static constexpr uint16_t kAwaited = 64;
  // With `Awaited`: only an interceptor waits for its report.
  static constexpr uint16_t kNoPromise = 128;
  static constexpr uint16_t kOpaqueIsNull = 256;
  static constexpr uint16_t kOpaqueIsUndefined = 512;
  // With `NoPromise`: no callback or event gets its report either.
  static constexpr uint16_t kNoCallback = 1024;
  // If it succeeds, its report needs no key, payload or headers.
  static constexpr uint16_t kNoContents = 2048;
  // In a pack: another handle's message, or one that wants no report.
  static constexpr uint16_t kForeign = 16384;
  // In a pack: the message failed for another record's fault.
  static constexpr uint16_t kBlameless = 32768;
  // The opaque if that is a number, or else a slot.
  double token = 0;
  // Microseconds after its batch's first record.
  int32_t enqueued_after = 0;
  uint16_t sender = 0;
  uint16_t flags = 0;
};
static_assert(sizeof(Ticket) == 16);

// What a report without contents still tells of its record.
struct RecordSummary {
  int32_t key_bytes = 0;
  int32_t value_bytes = 0;
  int32_t timestamp_delta = 0;
};
static_assert(sizeof(RecordSummary) == 12);

// A message in a ring. Its value, key and headers follow, padded to eight bytes.
struct Entry {
  // As a length: the value or key is null.
  static constexpr int32_t kNull = -1;
  // As a length: a string that is passed as an argument of `submit`.
  static constexpr int32_t kText = -2;
  // Larger content is passed as arguments of `submit`.
  static constexpr int32_t kContentBytesMax = 8192;
  // Room for the largest entry.
  static constexpr int32_t kSlotBytes = 8256;
  double token = 0;
  // 0 is now. A fraction is dropped, so 0.5 is the epoch.
  double timestamp_ms = 0;
  // On the core's clock. Set only under a steady lease.
  double written_at_ms = 0;
  int32_t topic = 0;
  int32_t partition = 0;
  uint16_t ticket_flags = 0;
  int16_t value_length = 0;
  int16_t key_length = 0;
  // In wire format, their count first. 0 for none.
  uint16_t header_bytes = 0;
};
static_assert(sizeof(Entry) == 40);

// The state of a handle's ring.
struct RingControl {
  // Where the next entry goes, or 0 without a lease.
  std::atomic<int32_t> tail = 0;
  // How many entries the lease has had. The handle counts them.
  int32_t written = 0;
  // Entries may reach this position.
  std::atomic<int32_t> end = 0;
  std::atomic<int32_t> written_max = 0;
  int32_t content_bytes_max = 0;
  // 1 if sweeps are so far apart that each entry needs its own time.
  int32_t is_steady = 0;
  // `Topics::revision` when the last entry was accepted.
  int32_t topics_revision = 0;
  // Of the last entry's topic, or 0 if no lease may cover that topic.
  int32_t partition_count = 0;
  // The size that the ring should have.
  std::atomic<int32_t> bytes_wanted = 0;
  // The position of the entry that `submit` accepts or refuses.
  int32_t submitted_at = 0;
  // This and the next two describe the arguments of `submit`.
  int32_t value_length = 0;
  int32_t key_length = 0;
  int32_t header_bytes = 0;
  // Why the submitted entry was refused, or 0.
  int32_t error = 0;
};
static_assert(sizeof(RingControl) == 56);

// What waits for a handle, so that an idle poll needs no native call.
struct Pending {
  std::atomic<int32_t> events = 0;
  std::atomic<int32_t> spent_slots = 0;
};
static_assert(sizeof(Pending) == 8);

// One batch of a pack of reports.
struct Descriptor {
  double tickets_at = 0;
  double count = 0;
  double topic = 0;
  double partition = 0;
  double error = 0;
  double persisted = 0;
  double base_offset = 0;
  double append_time = 0;
  double broker_id = 0;
  double base_timestamp = 0;
  double settled_after_micros = 0;
  double load_messages = 0;
  double load_bytes = 0;
  double records_at = 0;
  // 0 if a `RecordSummary` stands in for each record.
  double has_contents = 0;
  double detail_at = 0;
  double detail_bytes = 0;
  // Of every ticket, or -1 if they may differ.
  double common_flags = 0;
};
static_assert(sizeof(Descriptor) == 144);

// The kinds of event other than delivery reports.
enum class NoticeKind : uint8_t {
  Log,
  Error,
  Statistics,
  Throttle,
  TokenRefresh,
  Certificates,
  RequestSent,
  ResponseReceived,
  BrokerState,
};

// The transactional calls.
enum class TransactionCall : uint8_t {
  Init,
  Begin,
  SendOffsets,
  Commit,
  Abort,
};

// What a failed transactional call asks of its caller.
enum class TransactionErrorKind : uint8_t {
  Plain,
  Retriable,
  RequiresAbort,
  Fatal,
};

// How much may wait for a handle that does not read its events.
struct EventLimit {
  // Past this count, a droppable notice is dropped.
  static constexpr size_t kNoticesMax = 10000;
  // Past this much of their text, statistics are dropped.
  static constexpr size_t kStatisticsBytesMax = 16777216;
  // A bit for each `NoticeKind` that no poll counts.
  static constexpr size_t kLogLikeKinds = 449;
};

}  // namespace shim
