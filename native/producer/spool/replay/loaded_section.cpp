#include "producer/spool/replay/loaded_section.h"

namespace shim::spool {

void LoadedSection::decode() {
  // A damaged header can claim any count of frames.
  const size_t count =
      std::min<size_t>(file.end.index - file.start.index, file.bytes.size() / kFrameBytesMin);
  // With room to spare, the memory also fits the next segment's entries.
  if (count > entries.capacity()) entries.reserve(count + count / 8);
  std::unordered_map<std::string_view, uint32_t> known;
  std::pair<std::string_view, uint32_t> last;
  StoredMessage message;
  const auto find_destination = [&] {
    const std::string_view encoded = as_text(message.destination);
    if (encoded == last.first) return true;
    auto found = known.find(encoded);
    if (found == known.end()) {
      const std::optional<Destination> added = message.decode_destination();
      if (!added) return false;
      found = known.emplace(encoded, static_cast<uint32_t>(destinations.size())).first;
      destinations.push_back(*added);
    }
    last = *found;
    return true;
  };
  file.scan([&](Serial serial, Bytes body) {
    if (!message.decode(body) || !message.has_sound_headers() || !find_destination())
      return file.holes.push_back(file.extent_of(body));
    has_timeouts |= message.timeout_ms > 0;
    Entry& entry = entries.emplace_back();
    entry.serial = serial;
    entry.body = {body.data(), body.size()};
    entry.key = {message.record.key.data, message.record.key.length};
    entry.partition = message.partition;
    entry.destination = last.second;
    entry.is_partition_chosen = message.is_partition_chosen;
    entry.asks_partitioner = message.asks_partitioner;
    entry.content_bytes = static_cast<uint32_t>(message.record.content_size());
    entry.accepted_at_ms = message.accepted_at_ms;
  });
}

}  // namespace shim::spool
