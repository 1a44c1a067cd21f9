#include "producer/state/topic.h"

namespace shim {
namespace {

// -1 waits for every in-sync replica, so it is the strongest.
bool is_stronger(int16_t acks, int16_t other) {
  return other != -1 && (acks == -1 || acks > other);
}

}  // namespace

void Topic::check_invariants() const {
  SHIM_ASSERT(0 <= users_by_name && users_by_name <= users);
  SHIM_ASSERT(partition_count <= std::ssize(partitions));
  for (int32_t number = 0; const auto& partition : partitions) {
    SHIM_ASSERT(&partition->topic == this && partition->index == number);
    partition->check_invariants();
    number++;
  }
  for (const WaitingChunk& chunk : waiting) {
    chunk.batch->check_invariants();
    SHIM_ASSERT(chunk.batch->topic_index == index);
    SHIM_ASSERT(chunk.partitions.size() == chunk.batch->count());
    SHIM_ASSERT(chunk.moved == 0 && chunk.failed.empty());
  }
}

Topic& Topics::open(const std::string& name, const TopicSettings& settings,
                    size_t batch_bytes_max) {
  Topic* topic = find(name);
  if (topic == nullptr) {
    topic = &add(name, settings);
    topic->batch_bytes_max = batch_bytes_max;
  }
  const bool is_open_to_change = topic->is_spooled ? topic->users == 0 : !topic->in_use();
  if (is_open_to_change && topic->settings != settings) {
    topic->settings = settings;
    topic->settings_revision++;
  } else if (is_stronger(settings.acks, topic->settings.acks)) {
    topic->settings.acks = settings.acks;
    topic->settings_revision++;
  }
  return *topic;
}

Topic& Topics::add(const std::string& name, const TopicSettings& settings) {
  if (2 * all_.size() >= by_index_.size()) {
    by_index_ = std::vector<Topic*>(2 * by_index_.size());
    for (const auto& topic : all_) by_index_[place_of(topic->index)] = topic.get();
  }
  do {
    last_index_ = last_index_ == INT32_MAX ? 0 : last_index_ + 1;
  } while (by_index_[place_of(last_index_)] != nullptr);
  make_room(all_);
  auto topic = std::make_unique<Topic>(name, last_index_, settings);
  by_name_[name] = topic.get();
  by_index_[place_of(last_index_)] = topic.get();
  return *all_.emplace_back(std::move(topic));
}

void Topics::remove(const std::set<const Topic*>& topics) {
  for (const Topic* topic : topics) {
    SHIM_ASSERT(!topic->in_use());
    by_name_.erase(topic->name);
    by_index_[place_of(topic->index)] = nullptr;
    for (const auto& partition : topic->partitions) {
      removed_tally_.messages_sent += partition->tally.messages_sent;
      removed_tally_.bytes_sent += partition->tally.bytes_sent;
    }
  }
  std::erase_if(all_, [&](const auto& topic) { return topics.contains(topic.get()); });
}

Topic* Topics::find(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

std::vector<TopicInfo*> Topics::infos() const {
  std::vector<TopicInfo*> infos;
  infos.reserve(all_.size());
  for (const auto& topic : all_) infos.push_back(topic.get());
  return infos;
}

std::vector<PartitionInfo*> Topics::partitions_of(TopicInfo& info, int32_t count_min) {
  auto& topic = static_cast<Topic&>(info);
  for (auto index = static_cast<int32_t>(topic.partitions.size()); index < count_min; index++)
    topic.partitions.push_back(std::make_unique<Partition>(topic, index));
  std::vector<PartitionInfo*> infos;
  infos.reserve(topic.partitions.size());
  for (const auto& partition : topic.partitions) infos.push_back(partition.get());
  return infos;
}

TopicDemand Topics::demand_for(const TopicInfo& info) const {
  const auto& topic = static_cast<const Topic&>(info);
  return {topic.in_use(), topic.may_be_created(), topic.settings.message_timeout};
}

void Topics::check_invariants() const {
  SHIM_ASSERT(by_name_.size() == all_.size());
  SHIM_ASSERT(by_index_.size() == all_.size() + std::ranges::count(by_index_, nullptr));
  for (const auto& topic : all_) {
    SHIM_ASSERT(find(topic->name) == topic.get() && find(topic->index) == topic.get());
    topic->check_invariants();
  }
}

}  // namespace shim
