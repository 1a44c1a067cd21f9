#include "producer/send/timeout_causes.h"

namespace shim {
namespace {

std::string first_known(std::initializer_list<std::string> causes) {
  const auto* found = std::ranges::find_if_not(causes, &std::string::empty);
  return found == causes.end() ? "" : *found;
}

}  // namespace

std::string TimeoutCauses::of_batch(const Batch& batch) const {
  return of_partition(topics_[batch.topic_index], batch.partition, batch.attempts > 0);
}

std::string TimeoutCauses::of_partition(const Topic& topic, int32_t index, bool has_sent) const {
  const Partition* partition = topic.find_partition(index);
  if (partition == nullptr) return of_waiting_for_metadata(topic);
  if (partition->paused) return "The partition is paused";
  const Link* leader = cluster_.find(partition->leader);
  if (leader == nullptr) {
    return first_known({context_.credentials.wait_reason(), cluster_.wait_reason(),
                        "The partition has no leader"});
  }
  return first_known({leader->is_up() ? "" : context_.credentials.wait_reason(),
                      leader->last_failure() ? leader->wait_reason() : "", partition->last_refusal,
                      has_sent ? "" : session_.wait_reason(), leader->wait_reason()});
}

std::string TimeoutCauses::of_waiting_for_metadata(const Topic& topic) const {
  if (topic.partition_count > 0) return "A partitioner callback has not run: poll";
  return first_known({context_.credentials.wait_reason(),
                      topic.missing_since == kNever ? "" : "The cluster does not know the topic",
                      cluster_.wait_reason(), "The cluster has not described the topic"});
}

std::string TimeoutCauses::of_transactional_call() const {
  return first_known(
      {context_.credentials.wait_reason(), cluster_.wait_reason(), session_.wait_reason()});
}

}  // namespace shim
