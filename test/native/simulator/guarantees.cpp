#include "simulator/guarantees.h"

namespace shim::sim {

Guarantees::Guarantees(World& world, const Scenario& scenario) : scenario_(scenario) {
  world.on_print = [this](const Print& line) { note_line(line); };
  world.network.on_request = [this](const RequestHeader& header, Reader body) {
    note_request(header, body);
  };
}

void Guarantees::note_line(const Print& line) {
  if (line.facility != "IDEMPOTENCE" || line.level != kLogWarning) return;
  if (line.text.ends_with("a retry can duplicate them")) {
    has_fallen_back_ = true;
  } else {
    repeat_warnings_.push_back(line.text);
  }
}

void Guarantees::note_request(const RequestHeader& header, Reader body) {
  if (header.api != &kProduce) return;
  ProduceRequest request;
  body(request);
  for (const auto& topic : request.topics) {
    for (const PartitionRecords& records : topic.partitions)
      producer_ids_.insert(parse_batch_header(records.batch).value_or(BatchHeader{}).producer.id);
  }
}

bool Guarantees::has_warned(const Log& log, std::string_view of) const {
  const std::string partition = log.topic + " [" + std::to_string(log.partition) + "]";
  return std::ranges::any_of(repeat_warnings_, [&](const std::string& text) {
    return text.find(partition) != std::string::npos && text.find(of) != std::string::npos;
  });
}

Promises Guarantees::promises_for(const Log& log) const {
  const auto plan = std::ranges::find(scenario_.topics, log.topic, &Scenario::TopicPlan::name);
  const int16_t acks = plan->settings.acks;
  if (scenario_.mode == Scenario::Mode::Plain || acks != -1) {
    const bool all_acknowledged = std::ranges::all_of(
        scenario_.topics, [](const auto& topic) { return topic.settings.acks != 0; });
    const bool order = scenario_.settings.requests_in_flight_max == 1 && all_acknowledged &&
                       !scenario_.late_requests;
    return {false, order, order};
  }
  const bool order = !has_warned(log, "behind later ones");
  if (has_fallen_back_) return {false, order && !scenario_.late_requests, false};
  // A late request under an old id, or with a number that was given up, can arrive at any time.
  const bool may_repeat = has_warned(log, "may repeat");
  const bool has_one_id =
      std::ranges::count_if(producer_ids_, [](int64_t id) { return id >= 0; }) <= 1;
  return {!may_repeat, order, order && has_one_id && !may_repeat};
}

void Guarantees::check_warnings_have_a_cause() const {
  if (!scenario_.forgiving) return;
  require(repeat_warnings_.empty() || has_fallen_back_,
          "Repeats were risked, though every fault could be retried");
  require(!has_fallen_back_ || scenario_.obstacle != Scenario::Obstacle::None,
          "Idempotence was given up without a cause");
}

void Guarantees::count(Tally& tally) const {
  if (has_fallen_back_) tally["fallbacks to unnumbered batches"]++;
  tally["warnings of repeats"] += std::ssize(repeat_warnings_);
}

}  // namespace shim::sim
