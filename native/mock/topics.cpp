#include "mock/topics.h"

#include <algorithm>

namespace shim::mock {
namespace {

// What a stored batch is charged beyond its records.
constexpr size_t kBatchOverheadBytes = 160;

bool valid_topic_name(const std::string& name) {
  constexpr size_t kLengthMax = 249;
  constexpr const char* kAllowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  return !name.empty() && name.size() <= kLengthMax && name != "." && name != ".." &&
         name.find_first_not_of(kAllowed) == std::string::npos;
}

}  // namespace

void Topics::set_brokers(std::vector<int32_t> ids) {
  broker_ids_ = std::move(ids);
  for (auto& [name, topic] : by_name_) {
    size_t index = 0;
    for (Partition& partition : topic.partitions) {
      const int32_t leader = broker_at(index++);
      if (std::exchange(partition.leader, leader) != leader) partition.leader_epoch++;
      partition.assigned.clear();
    }
  }
}

Code Topics::name_refusal(const std::string& name) const {
  if (!valid_topic_name(name)) return Code::TopicException;
  return by_name_.contains(name) ? Code::TopicAlreadyExists : Code::NoError;
}

Code Topics::create(const std::string& name, int32_t partition_count, int32_t replica_count) {
  if (const Code refusal = name_refusal(name); refusal != Code::NoError) return refusal;
  if (replica_count < 1) return Code::InvalidReplicationFactor;
  Topic& topic = by_name_[name];
  // Clients take an id with a zero half for a reserved one.
  store_big_endian(store_big_endian(topic.id.data(), int64_t{1}), ++created_count_);
  topic.replica_count = replica_count;
  const Code error = add_partitions(name, partition_count);
  if (error != Code::NoError) by_name_.erase(name);
  return error;
}

Code Topics::remove(const std::string& name) {
  const Topic* topic = find(name);
  if (topic == nullptr) return Code::UnknownTopicOrPart;
  partition_count_ -= static_cast<int32_t>(topic->partitions.size());
  by_name_.erase(name);
  return Code::NoError;
}

Code Topics::add_partitions(const std::string& name, int32_t count) {
  Topic* topic = find(name);
  if (topic == nullptr) return Code::UnknownTopicOrPart;
  if (!has_room_for(count)) return Code::InvalidPartitions;
  partition_count_ += count;
  for (; count > 0; count--)
    topic->partitions.push_back({.leader = broker_at(topic->partitions.size())});
  return Code::NoError;
}

void Topics::assign_last(const std::string& name,
                         const std::vector<std::vector<int32_t>>& replicas) {
  auto partition = by_name_.at(name).partitions.end() - std::ssize(replicas);
  for (const std::vector<int32_t>& ids : replicas) {
    partition->leader = ids.front();
    (partition++)->assigned = ids;
  }
}

void Topics::forget_producers() {
  for (auto& [name, topic] : by_name_) {
    for (Partition& partition : topic.partitions) partition.log->forget_producers();
  }
}

void Topics::note_restart(int32_t broker_id) {
  for (auto& [name, topic] : by_name_) {
    for (Partition& partition : topic.partitions) {
      if (partition.leader == broker_id) partition.log->forget_all_but_last_batches();
    }
  }
}

Code Topics::ensure(const std::string& name, int32_t partition_count) {
  return by_name_.contains(name) ? Code::NoError : create(name, partition_count);
}

Code Topics::set_leader(const std::string& name, int32_t index, int32_t leader) {
  if (index < 0 || index >= kClusterPartitionsMax) return Code::UnknownTopicOrPart;
  if (leader != -1 && !has_broker(leader)) return Code::BrokerNotAvailable;
  if (const Code error = ensure(name, index + 1); error != Code::NoError) return error;
  Partition* partition = find(name, index);
  if (partition == nullptr) return Code::UnknownTopicOrPart;
  partition->leader = leader;
  if (leader != -1 && std::ranges::count(partition->assigned, leader) == 0)
    partition->assigned.clear();
  partition->leader_epoch++;
  return Code::NoError;
}

Code Topics::set_error(const std::string& name, Code error) {
  const Code result = ensure(name, kAutoCreatedPartitions);
  if (Topic* topic = find(name)) topic->error = error;
  return result;
}

Code Topics::set_log_append_time(const std::string& name, bool enabled) {
  const Code result = ensure(name, kAutoCreatedPartitions);
  if (Topic* topic = find(name)) topic->log_append_time = enabled;
  return result;
}

Topic* Topics::find(const std::string& name) {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &found->second;
}

Partition* Topics::find(const std::string& name, int32_t index) {
  Topic* topic = find(name);
  const auto place = static_cast<size_t>(index);
  return topic != nullptr && place < topic->partitions.size() ? &topic->partitions[place] : nullptr;
}

std::vector<LoggedRecord> Topics::records(const std::string& name, int32_t index,
                                          Isolation isolation) {
  const Partition* partition = find(name, index);
  return partition == nullptr ? std::vector<LoggedRecord>{} : partition->log->read(isolation);
}

// The assigned replicas, or else the leader and the brokers after the leader.
std::vector<int32_t> Topics::replicas_of(const Topic& topic, size_t index) const {
  const Partition& partition = topic.partitions[index];
  if (!partition.assigned.empty()) return partition.assigned;
  const auto leader = std::ranges::lower_bound(broker_ids_, partition.leader);
  size_t place = partition.leader == -1 ? index : static_cast<size_t>(leader - broker_ids_.begin());
  std::vector<int32_t> replicas(static_cast<size_t>(std::min(topic.replica_count, broker_count())));
  for (int32_t& id : replicas) id = broker_at(place++);
  return replicas;
}

TopicMetadata Topics::describe(const std::string& name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) {
    return {valid_topic_name(name) ? Code::UnknownTopicOrPart : Code::TopicException, name};
  }
  const Topic& topic = found->second;
  TopicMetadata described{topic.error, name, topic.id};
  if (topic.error != Code::NoError) return described;
  for (const Partition& partition : topic.partitions) {
    const auto index = static_cast<int32_t>(described.partitions.size());
    const bool led = partition.leader != -1;
    const std::vector<int32_t> replicas = replicas_of(topic, described.partitions.size());
    described.partitions.push_back({led ? Code::NoError : Code::LeaderNotAvailable, index,
                                    partition.leader, partition.leader_epoch, replicas, replicas});
  }
  return described;
}

std::vector<TopicMetadata> Topics::describe_all() const {
  std::vector<TopicMetadata> all;
  all.reserve(by_name_.size());
  for (const auto& [name, topic] : by_name_) all.push_back(describe(name));
  return all;
}

Appended Topics::append(Partition& partition, const BatchHeader& header, Bytes records,
                        int64_t append_time_ms) {
  const Appended appended = partition.log->append(header, records, append_time_ms);
  if (!appended.stored) return appended;
  retained_.push_back({partition.log, records.size() + kBatchOverheadBytes});
  retained_bytes_ += retained_.back().bytes;
  while (retained_bytes_ > retained_bytes_max_ && retained_.size() > 1) {
    if (const auto log = retained_.front().log.lock()) log->drop_oldest_batch();
    retained_bytes_ -= retained_.front().bytes;
    retained_.pop_front();
  }
  return appended;
}

}  // namespace shim::mock
