// The body of a segment's frame.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/message.h"
#include "runtime/partitioner.h"

namespace shim::spool {

// A view: the bytes belong to someone else.
struct StoredMessage {
  std::string_view topic;
  Partitioner partitioner = Partitioner::ConsistentRandom;
  int32_t partition = kUnassignedPartition;
  bool asks_partitioner = false;
  int64_t timestamp_ms = 0;
  int64_t accepted_at_ms = 0;
  int64_t timeout_ms = 0;  // 0 is no limit.
  std::optional<double> opaque;
  Record record;

  // These mean something only to the producer that wrote them.
  HandleId sender = kOwner;
  uint16_t ticket_flags = 0;
  Instant accepted_at = 0;  // Only with a timeout.

  size_t bytes_max() const {
    constexpr size_t kFieldBytesMax = 64;
    return kFieldBytesMax + topic.size() + kRecordOverheadMax + record.content_size();
  }

  // Gives its size.
  size_t encode(uint8_t* out) const;

  // Empty if it is malformed.
  static std::optional<StoredMessage> decode(Bytes in);
};

}  // namespace shim::spool
