#pragma once

#include "producer/spool/store/segment_table.h"

namespace shim::spool {

// What the oldest segment with an unsettled message shows. It lets a producer describe a backlog of
// any size before that has been read.
struct BacklogSample {
  Serial oldest = kSerialEnd;  // The first unsettled message that could be read.
  int64_t oldest_accepted_at_ms = 0;
  double overhead_bytes = 0;  // What the mean frame has besides its key, value and headers.
};

BacklogSample sample_backlog(Disk& disk, const SegmentTable& segments);

}  // namespace shim::spool
