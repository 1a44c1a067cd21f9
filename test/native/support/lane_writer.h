#pragma once

#include "producer/queue/express_lane.h"

namespace shim::samples {

// Does what lib/binding/ring.ts does, for a message whose token and value are `number`.
inline bool write_to_lane(LaneMemory& lane, int32_t partition, int32_t number) {
  constexpr int32_t kStep = sizeof(LaneMemory::Entry) + 8;
  int32_t tail = lane.tail;
  if (tail == LaneMemory::kClosed || tail + kStep > lane.end || lane.written >= lane.written_max)
    return false;
  const LaneMemory::Entry entry{.token = static_cast<double>(number),
                                .partition = partition,
                                .ticket_flags = Ticket::kReportFailure | Ticket::kReportSuccess,
                                .value_length = sizeof(number),
                                .key_length = -1};
  std::memcpy(lane.at(tail), &entry, sizeof(entry));
  std::memcpy(lane.at(tail) + sizeof(entry), &number, sizeof(number));
  lane.written++;
  return lane.tail.compare_exchange_strong(tail, tail + kStep);
}

}  // namespace shim::samples
