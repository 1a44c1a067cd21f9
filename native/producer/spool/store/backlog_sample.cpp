#include "producer/spool/store/backlog_sample.h"

#include "producer/spool/store/segment_reading.h"

namespace shim::spool {

BacklogSample sample_backlog(Disk& disk, const SegmentTable& segments) {
  BacklogSample sample;
  const Serial first = segments.next(State::Unsettled, 0);
  if (first == kSerialEnd) return sample;
  const Segment& segment = *segments.holder_of(first);
  SegmentSection section(segment, first);
  section.read(disk);
  size_t overhead_bytes = 0;
  size_t count = 0;
  StoredMessage message;
  section.scan([&](Serial serial, Bytes body) {
    if (!message.decode(body)) return;
    overhead_bytes += kFrameHeadBytes + body.size() - message.record.content_size();
    count++;
    if (sample.oldest == kSerialEnd && segment.states.has(State::Unsettled, serial))
      sample = {serial, message.accepted_at_ms};
  });
  if (count > 0)
    sample.overhead_bytes = static_cast<double>(overhead_bytes) / static_cast<double>(count);
  return sample;
}

}  // namespace shim::spool
