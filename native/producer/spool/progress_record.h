// The body of a progress file's frame.
#pragma once

#include "producer/spool/serial.h"
#include "runtime/batch.h"

namespace shim::spool {

// A batch that may have been sent under this number.
struct NumberedBatch {
  Ranges members;
  BatchNumber number;
};

// What has happened to messages. Records add up, and a later number replaces an earlier one.
struct ProgressRecord {
  Ranges settled;
  std::vector<NumberedBatch> numbered;

  void encode(Buffer& out) const;

  // Empty if it is malformed.
  static std::optional<ProgressRecord> decode(Bytes in);
};

}  // namespace shim::spool
