#include "producer/spool/replay/lines.h"

namespace shim::spool {

SpooledTopic* Lines::find(int32_t topic_index) const {
  const auto found = topics_.find(topic_index);
  return found == topics_.end() ? nullptr : found->second.get();
}

SpooledTopic& Lines::find_or_add(Topic& topic) {
  last_ = find(topic.index);
  if (last_ != nullptr) return *last_;
  auto added = std::make_unique<SpooledTopic>(outlet_.retain_topic(topic.name), last_line_id_);
  added->partition_count = added->placement_count = topic.partition_count;
  added->has_invalid_name = topic.partition_count == 0 && topic.rejection == Code::TopicException;
  last_ = topics_.emplace(topic.index, std::move(added)).first->second.get();
  return *last_;
}

void Lines::release(SpooledTopic& topic) {
  schedule.remove(topic.unplaced);
  topic.for_each_line([this](Line& line) {
    schedule.set_flowing(line, false);
    schedule.remove(line);
  });
  outlet_.release_topic(topic.topic);
  topics_.erase(topic.topic.index);
  last_ = nullptr;
  note_change();
}

Line& Lines::add_line(SpooledTopic& topic, int32_t partition) {
  const auto index = static_cast<size_t>(partition);
  if (index >= topic.lines.size()) topic.lines.resize(index + 1);
  topic.lines[index] = std::make_unique<Line>(topic, partition, ++last_line_id_);
  return *topic.lines[index];
}

bool Lines::mark(Line& line, Range range) {
  const bool moves_cursor = range.begin < line.on_disk.first();
  line.on_disk.add(range);
  if (!moves_cursor) return false;
  line.awaits_empty_queue = false;
  line.partition < 0 ? schedule.update_all(line.topic) : schedule.update(line);
  return line.listed_at != 0;
}

void Lines::place_again(SpooledTopic& topic, LineRanges& ranges) {
  topic.unplaced.on_disk.take_from(ranges);
  if (topic.unroutable.on_disk.empty()) topic.can_move_unroutable = false;
  schedule.update_all(topic);
  note_change();
}

void Lines::check_invariants() const {
  std::vector<const Line*> all;
  for (const auto& [index, topic] : topics_) {
    all.push_back(&topic->unplaced);
    topic->for_each_line([&all](const Line& line) { all.push_back(&line); });
  }
  schedule.check_invariants(all);
}

}  // namespace shim::spool
