#include "producer/spool/line_review.h"

namespace shim::spool {

void LineReview::run() {
  Lines& lines = replay_.lines;
  std::vector<SpooledTopic*> unused;
  for (const auto& [index, topic] : lines.topics()) {
    topic->for_each_line([this](Line& line) { review(line); });
    replay_.placement.review(*topic);
    if (!replay_.is_surveying() && is_unused(*topic)) unused.push_back(topic.get());
  }
  for (SpooledTopic* topic : unused) {
    replay_.placement.withdraw_question(*topic);
    lines.release(*topic);
  }
  notices_.report_waits();
  replay_.free_unused();
  is_running_ = false;
  if (!lines.topics().empty() || replay_.is_surveying()) start();
}

void LineReview::review(Line& line) {
  Schedule& schedule = replay_.lines.schedule;
  Topic& topic = line.topic.topic;
  if (line.is_recalled) {
    outlet_.recall(topic, line.partition, Outlet::Recall::AllButInFlight);
    line.is_recalled = line.in_memory.messages > 0;
    schedule.update(line);
  }
  if (std::exchange(line.has_progressed, false) || !line.is_flowing) return;
  schedule.set_flowing(line, false);
  if (line.in_memory.messages > 1 && !schedule.has_pool_room(false))
    outlet_.recall(topic, line.partition, Outlet::Recall::NeverSent);
}

// After damage the topic's count is too high, so the lines' ranges are searched for a message.
bool LineReview::is_unused(SpooledTopic& topic) {
  if (topic.unsettled == 0) return true;
  const SegmentTable& segments = store_.segments();
  bool has_messages = false;
  const auto look_at = [&](const Line& line) {
    has_messages = has_messages || line.in_memory.messages > 0 ||
                   (!line.on_disk.empty() &&
                    segments.next(State::OnlyOnDisk, line.on_disk.first()) != kSerialEnd);
  };
  look_at(topic.unplaced);
  look_at(topic.unroutable);
  topic.for_each_line(look_at);
  return !has_messages;
}

}  // namespace shim::spool
