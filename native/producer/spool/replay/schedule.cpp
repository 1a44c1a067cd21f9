#include "producer/spool/replay/schedule.h"

#include "runtime/assertion.h"

namespace shim::spool {
namespace {

// Enough to keep any connection busy. More would only be a second copy of the disk.
constexpr int64_t kQueuedBytesMax = int64_t{32} << 20;

}  // namespace

Schedule::Schedule(const Settings& settings)
    : limit_{settings.queue_messages_max, std::min(settings.queue_bytes_max, kQueuedBytesMax)} {}

bool Schedule::is_within_share(const Line& line) const {
  const Load load = line.in_memory;
  return load.messages == 0 || (line.is_flowing && !is_over_limit({load.messages * flowing_lines_,
                                                                   load.bytes * flowing_lines_}));
}

void Schedule::set_flowing(Line& line, bool is_flowing) {
  if (line.is_flowing == is_flowing) return;
  remove(line);
  pools_[line.is_flowing].load -= line.in_memory;
  line.is_flowing = is_flowing;
  pools_[is_flowing].load += line.in_memory;
  flowing_lines_ += is_flowing ? 1 : -1;
  update(line);
}

bool Schedule::wants_serving(const Line& line) {
  const SpooledTopic& topic = line.topic;
  if (line.on_disk.empty() || line.partition == SpooledTopic::kUnroutable) return false;
  if (line.partition == SpooledTopic::kUnplaced) {
    return (topic.partition_count > 0 || topic.has_invalid_name) && !topic.question &&
           !topic.awaits_opening;
  }
  return line.on_disk.first() < topic.barrier() && !line.is_recalled &&
         (!line.awaits_empty_queue || line.in_memory.messages == 0);
}

Schedule::List& Schedule::list_of(const Line& line) {
  return line.partition < 0 ? to_place_ : pools_[line.is_flowing].waiting;
}

void Schedule::update(Line& line) {
  const Serial at = wants_serving(line) ? line.on_disk.first() : 0;
  const bool is_starving =
      at != 0 && line.partition >= 0 && (line.in_memory.messages == 0 || line.is_gathering);
  if (at == line.listed_at && is_starving == line.is_listed_as_starving) return;
  remove(line);
  if (at == 0) return;
  list_of(line)[{at, line.id}] = &line;
  if (is_starving) starving_[{at, line.id}] = &line;
  line.listed_at = at;
  line.is_listed_as_starving = is_starving;
}

void Schedule::update_all(SpooledTopic& topic) {
  update(topic.unplaced);
  topic.for_each_line([this](Line& line) { update(line); });
}

void Schedule::remove(Line& line) {
  if (line.listed_at == 0) return;
  const std::pair key(std::exchange(line.listed_at, 0), line.id);
  list_of(line).erase(key);
  if (std::exchange(line.is_listed_as_starving, false)) starving_.erase(key);
}

Line* Schedule::first_of(const List& list, Serial from) {
  const auto found = list.lower_bound({from, 0});
  return found == list.end() ? nullptr : found->second;
}

Line* Schedule::first_with_room(bool is_flowing) const {
  return has_pool_room(is_flowing) ? first_of(pools_[is_flowing].waiting, 0) : nullptr;
}

bool Schedule::needs_read_outside(Range range) const {
  const auto is_outside = [range](const Line* line) {
    return line != nullptr && (line->listed_at < range.begin || line->listed_at >= range.end);
  };
  return is_outside(first_to_place()) || is_outside(first_with_room(true)) ||
         is_outside(first_with_room(false)) || is_outside(first_starving(0)) ||
         first_starving(range.end) != nullptr;
}

void Schedule::check_invariants(const std::vector<const Line*>& lines) const {
  std::array<int64_t, 2> messages{};
  int64_t flowing = 0;
  size_t listed = 0;
  for (const Line* line : lines) {
    SHIM_ASSERT(line->in_memory.messages >= 0 && line->in_memory.bytes >= 0);
    SHIM_ASSERT(line->listed_at == (wants_serving(*line) ? line->on_disk.first() : 0));
    messages[line->is_flowing] += line->in_memory.messages;
    flowing += line->is_flowing ? 1 : 0;
    listed += line->listed_at != 0 ? 1 : 0;
  }
  SHIM_ASSERT(messages[0] == pools_[0].load.messages && messages[1] == pools_[1].load.messages);
  SHIM_ASSERT(flowing == flowing_lines_);
  SHIM_ASSERT(listed == pools_[0].waiting.size() + pools_[1].waiting.size() + to_place_.size());
}

}  // namespace shim::spool
