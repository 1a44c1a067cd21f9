// CreateTopics, CreatePartitions and DeleteTopics.
#include <algorithm>

#include "mock/cluster.h"

namespace shim::mock {
namespace {

struct Refusal {
  Code error = Code::NoError;
  NullableString message;

  explicit operator bool() const { return error != Code::NoError; }
};

using Assignments = std::vector<std::vector<int32_t>>;

Refusal check_assignments(const Topics& topics, const Assignments& assignments, size_t size) {
  for (const std::vector<int32_t>& ids : assignments) {
    const bool usable = !ids.empty() && ids.size() == size &&
                        std::set(ids.begin(), ids.end()).size() == size &&
                        std::ranges::all_of(ids, [&](int32_t id) { return topics.has_broker(id); });
    if (!usable) {
      return {Code::InvalidReplicaAssignment,
              "Each partition needs the same number of different brokers, all in the cluster"};
    }
  }
  return {};
}

Refusal check_room(const Topics& topics, int32_t added) {
  if (topics.has_room_for(added)) return {};
  return {Code::InvalidPartitions, "A topic needs a partition, and the mock cluster holds " +
                                       std::to_string(kClusterPartitionsMax) + " in all"};
}

Refusal apply(Topics& topics, const CreateTopicsRequest& request, const NewTopic& wanted) {
  if (const Code error = topics.name_refusal(wanted.name); error != Code::NoError) return {error};
  const auto or_default = [](int32_t count, int32_t usual) {
    return count == kUnspecifiedCount ? usual : count;
  };
  const int32_t brokers = topics.broker_count();
  int32_t partitions = or_default(wanted.partition_count, kAutoCreatedPartitions);
  int32_t replicas = or_default(wanted.replica_count, std::min(kDefaultReplicas, brokers));
  Assignments assignments;
  for (const PartitionReplicas& entry : wanted.assignments) {
    if (entry.index != std::ssize(assignments))
      return {Code::InvalidReplicaAssignment, "Partitions must be assigned in order, from 0"};
    assignments.push_back(entry.broker_ids);
  }
  if (!assignments.empty()) {
    if (wanted.partition_count != kUnspecifiedCount || wanted.replica_count != kUnspecifiedCount)
      return {Code::InvalidRequest, "An assignment takes the place of both counts"};
    if (Refusal refusal = check_assignments(topics, assignments, assignments[0].size()))
      return refusal;
    partitions = static_cast<int32_t>(assignments.size());
    replicas = static_cast<int32_t>(assignments[0].size());
  }
  if (replicas < 1 || replicas > brokers) {
    return {Code::InvalidReplicationFactor,
            "The replication factor must be from 1 to " + std::to_string(brokers)};
  }
  if (Refusal refusal = check_room(topics, partitions)) return refusal;
  bool log_append_time = false;
  bool is_compacted = false;
  for (const auto& [name, value] : wanted.configs) {
    if (!value) return {Code::InvalidConfig, "A topic's property needs a value"};
    if (name == "message.timestamp.type") log_append_time = value == "LogAppendTime";
    if (name == "cleanup.policy") is_compacted = value->find("compact") != std::string::npos;
  }
  if (request.validate_only) return {};
  topics.create(wanted.name, partitions, replicas);
  topics.assign_last(wanted.name, assignments);
  topics.find(wanted.name)->is_compacted = is_compacted;
  return {topics.set_log_append_time(wanted.name, log_append_time)};
}

Refusal apply(Topics& topics, const CreatePartitionsRequest& request, const NewPartitions& wanted) {
  const Topic* topic = topics.find(wanted.name);
  if (topic == nullptr) return {Code::UnknownTopicOrPart};
  const auto count = static_cast<int32_t>(topic->partitions.size());
  if (wanted.total_count <= count)
    return {Code::InvalidPartitions, "The topic has " + std::to_string(count) + " already"};
  const int32_t added = wanted.total_count - count;
  Assignments assignments;
  if (wanted.assignments) {
    for (const AddedReplicas& entry : *wanted.assignments) assignments.push_back(entry.broker_ids);
    if (std::ssize(assignments) != added)
      return {Code::InvalidReplicaAssignment, "Each added partition needs one assignment"};
  }
  const auto replicas = static_cast<size_t>(std::min(topic->replica_count, topics.broker_count()));
  if (Refusal refusal = check_assignments(topics, assignments, replicas)) return refusal;
  if (Refusal refusal = check_room(topics, added)) return refusal;
  if (request.validate_only) return {};
  topics.add_partitions(wanted.name, added);
  topics.assign_last(wanted.name, assignments);
  return {};
}

Refusal apply(Topics& topics, const DeleteTopicsRequest& /*request*/, const TopicToDelete& wanted) {
  return {topics.remove(wanted.name)};
}

}  // namespace

template <class Request>
typename Request::Response Cluster::administer(const Call& call, const Request& request) {
  std::map<std::string_view, int> mentions;
  for (const auto& topic : request.topics) mentions[topic.name]++;
  const bool controls = call.broker.endpoint.id == controller_id_;
  typename Request::Response response;
  response.throttle_ms = admin_throttle_ms_;
  for (const auto& topic : request.topics) {
    const int count = std::exchange(mentions[topic.name], 0);
    if (count == 0) continue;
    Refusal refusal{call.refusal()};
    if (!refusal && !controls) refusal = {Code::NotController};
    if (!refusal && count > 1) refusal = {Code::InvalidRequest, "The topic is named twice"};
    if (!refusal) refusal = apply(topics_, request, topic);
    TopicOutcome& outcome = response.topics.emplace_back();
    outcome = {topic.name, call.error_or_fault(refusal.error), refusal.message};
    if (const Topic* stored = topics_.find(topic.name); stored != nullptr && !refusal)
      outcome.id = stored->id;
  }
  return response;
}

CreateTopicsRequest::Response Cluster::answer(const Call& call,
                                              const CreateTopicsRequest& request) {
  return administer(call, request);
}

CreatePartitionsRequest::Response Cluster::answer(const Call& call,
                                                  const CreatePartitionsRequest& request) {
  return administer(call, request);
}

DeleteTopicsRequest::Response Cluster::answer(const Call& call,
                                              const DeleteTopicsRequest& request) {
  return administer(call, request);
}

}  // namespace shim::mock
