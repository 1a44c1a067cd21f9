#pragma once

#include "producer/spool/outlet.h"
#include "producer/spool/replay/schedule.h"

namespace shim::spool {

// The topics that a spool has messages for, and their lines.
class Lines {
 public:
  Lines(Context& context, Outlet& outlet) : schedule(context.settings), outlet_(outlet) {}

  // Each retains the topic until `release`.
  SpooledTopic& retain(std::string_view name) {
    return retain(outlet_.retain_topic(std::string(name)));
  }
  SpooledTopic& retain(Topic& topic) {
    return last_ != nullptr && &last_->topic == &topic ? *last_ : find_or_add(topic);
  }
  void release(SpooledTopic& topic);

  SpooledTopic* find(int32_t topic_index) const;
  const std::map<int32_t, std::unique_ptr<SpooledTopic>>& topics() const { return topics_; }

  // `partition` may be one that the topic had before it shrank.
  Line& line_of(SpooledTopic& topic, int32_t partition) {
    const auto index = static_cast<size_t>(partition);
    return index < topic.lines.size() && topic.lines[index] ? *topic.lines[index]
                                                            : add_line(topic, partition);
  }

  // Notes that the line may have messages in the range. True if the line now needs serving.
  bool mark(Line& line, Range range);

  // Has the messages of one of the topic's lines sorted into lines again.
  void place_again(SpooledTopic& topic, LineRanges& ranges);

  // Changes whenever a message that was sorted into a line may belong in another, or has come back.
  uint64_t revision() const { return revision_; }
  void note_change() { revision_++; }

  void check_invariants() const;

  Schedule schedule;

 private:
  SpooledTopic& find_or_add(Topic& topic);
  Line& add_line(SpooledTopic& topic, int32_t partition);

  Outlet& outlet_;
  std::map<int32_t, std::unique_ptr<SpooledTopic>> topics_;  // By index.
  SpooledTopic* last_ = nullptr;
  uint64_t last_line_id_ = 0;
  uint64_t revision_ = 1;
};

}  // namespace shim::spool
