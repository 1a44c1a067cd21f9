#include "producer/spool/replay/read_part.h"

namespace shim::spool {

void ReadPart::decode() {
  file.scan();
  entries.reserve(file.frames.size());
  std::unordered_map<std::string_view, uint32_t> known;
  std::pair<std::string_view, uint32_t> last;
  for (const SegmentPart::Frame& frame : file.frames) {
    const std::optional<StoredMessage> message = StoredMessage::decode(frame.body);
    bool is_sound = message && message->has_sound_headers();
    if (const auto text = is_sound ? as_text(message->destination) : last.first;
        text != last.first) {
      if (const auto found = known.find(text); found != known.end()) {
        last = *found;
      } else if (const std::optional<Destination> added = message->decode_destination()) {
        last = *known.emplace(text, static_cast<uint32_t>(destinations.size())).first;
        destinations.push_back(*added);
      } else {
        is_sound = false;
      }
    }
    if (!is_sound) {
      file.holes.push_back(file.extent_of(frame));
      continue;
    }
    has_timeouts |= message->timeout_ms > 0;
    entries.push_back({frame.serial, frame.body, message->record.key, message->partition,
                       last.second, message->is_partition_chosen, message->asks_partitioner,
                       static_cast<uint32_t>(message->record.content_size()),
                       message->accepted_at_ms});
  }
  file.frames = {};
}

}  // namespace shim::spool
