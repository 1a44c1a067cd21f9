// The body of a progress file's frame.
#pragma once

#include "producer/spool/format/format.h"
#include "producer/spool/format/serial.h"
#include "runtime/batch.h"

namespace shim::spool {

// A batch that may have been sent under this number.
struct NumberedBatch {
  Ranges members;
  BatchNumber number;
};

// Why messages were set aside.
struct FailureCause {
  Code code = Code::NoError;
  std::string text;  // The broker's own words, if any.

  auto operator<=>(const FailureCause&) const = default;
};

struct FailedMessages {
  Ranges members;
  FailureCause cause;
};

// What has happened to messages. Settled ranges add up. A file's first record, its summary,
// replaces the failures and numbers of all earlier files.
struct ProgressRecord {
  Ranges settled;
  std::vector<NumberedBatch> numbered;

  // Format 1 has none of these fields. 0 and the empty string mean that the value is unknown.
  std::vector<FailedMessages> failed;
  Serial next_serial = 0;       // All before this serial were given or skipped.
  uint64_t begun_segment = 0;   // The newest segment whose file may have messages.
  uint64_t first_unsynced = 0;  // The segments before this one are on the device.
  std::string cluster_id;       // Of the cluster that last acknowledged a message.

  void encode(Buffer& out) const;

  // Empty if it is malformed.
  static std::optional<ProgressRecord> decode(Bytes in, uint32_t version);
};

void put_ranges(Buffer& out, const Ranges& ranges);
bool take_ranges(Bytes& in, Ranges& ranges);

}  // namespace shim::spool
