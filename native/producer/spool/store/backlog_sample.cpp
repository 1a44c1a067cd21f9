#include "producer/spool/store/backlog_sample.h"

#include "producer/spool/store/segment_reading.h"

namespace shim::spool {

BacklogSample sample_backlog(Disk& disk, const SegmentTable& segments) {
  BacklogSample sample;
  const Serial first = segments.next(State::Unsettled, 0);
  if (first == kSerialEnd) return sample;
  const Segment& segment = *segments.holder_of(first);
  SegmentPart part(segment, first);
  part.read(disk);
  part.scan();
  size_t overhead_bytes = 0;
  for (const auto& [serial, body] : part.frames) {
    const std::optional<StoredMessage> message = StoredMessage::decode(body);
    if (!message) continue;
    overhead_bytes += kFrameHeadBytes + body.size() - message->record.content_size();
    if (sample.oldest == kSerialEnd && segment.states.has(State::Unsettled, serial))
      sample = {serial, message->accepted_at_ms};
  }
  if (overhead_bytes > 0) {
    sample.overhead_bytes =
        static_cast<double>(overhead_bytes) / static_cast<double>(part.frames.size());
  }
  return sample;
}

}  // namespace shim::spool
