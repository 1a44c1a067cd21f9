// The bodies of a segment's frames. Each says what it is, so one file may hold several formats.
#pragma once

#include <optional>
#include <string_view>

#include "producer/spool/format/serial.h"
#include "runtime/message.h"
#include "runtime/settings.h"

namespace shim::spool {

// What a topic's messages have in common. It is encoded once, and copied into each.
struct Destination {
  std::string_view topic;
  SendSettings settings;     // Without the timeout, which is the message's.
  bool has_settings = true;  // Format 1 has only the partitioner.

  void encode(Buffer& out) const;
};

// A view: the message does not own its bytes.
struct StoredMessage {
  Bytes destination;
  bool has_settings = true;
  int32_t partition = kUnassignedPartition;
  bool is_partition_chosen = false;  // By a partitioner, and not named by the caller.
  bool asks_partitioner = false;     // A callback has chosen the partition, or must.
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
    return kFieldBytesMax + destination.size() + kRecordOverheadMax + record.content_size();
  }

  // Gives the number of bytes written.
  size_t encode(uint8_t* out) const;

  // Sets every field, or gives false if the body is malformed. The caller can reuse the object, as
  // clearing a new one takes as long as decoding. Settings and headers are not examined.
  bool decode(Bytes body);

  // Empty if the destination is malformed.
  std::optional<Destination> decode_destination() const;
  bool has_sound_headers() const;
};

// A packed segment begins with a list of its serials, and has a serial before each message. These
// flags begin the list and the prefix, where a message has its own flags.
inline constexpr int64_t kSerialPrefix = 16;
inline constexpr int64_t kSerialList = 32;

void put_serial_list(Buffer& out, const Ranges& serials);
std::optional<Ranges> decode_serial_list(Bytes body);
void put_serial_prefix(Buffer& out, Serial serial);

inline bool has_serial_prefix(Bytes body) {
  return !body.empty() && body.front() == zigzag(kSerialPrefix);
}

// Consumes the prefix. Empty, with nothing consumed, if there is none.
std::optional<Serial> take_serial_prefix(Bytes& body);

}  // namespace shim::spool
