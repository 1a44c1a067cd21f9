// The parts of `Producer` that act on what `Metadata` learns.
#include "producer/producer.h"

namespace shim {

void Producer::leader_changed(PartitionInfo& info, bool has_moved) {
  auto& partition = static_cast<Partition&>(info);
  partition.sequencing.pipelining_until = 0;
  if (has_moved) partition.retry_at = 0;  // The backoff was for the old leader.
}

void Producer::topic_updated(TopicInfo& info) {
  auto& topic = static_cast<Topic&>(info);
  topic.tally.described_at = context_.now;
  if (topic.partition_count < std::ssize(topic.partitions)) topics_.note_change();
  front_->topic_changed(topic);
  intake_.drain(topic);
  for (const auto& partition : topic.partitions) {
    if (partition->index >= topic.partition_count)
      queues_.fail_unsent(*partition, Code::LocalUnknownPartition);
    if (!partition->batches.empty()) sender_.schedule(*partition);
  }
}

void Producer::topic_replaced(TopicInfo& info) {
  auto& topic = static_cast<Topic&>(info);
  // A transaction cannot change epoch. If the broker refuses its sequence numbers, it aborts.
  if (context_.settings.transactional_id) return;
  for (const auto& partition : topic.partitions) {
    partition->sequencing.gap = partition->sequencing.identity.valid();
  }
}

// In the new cluster our producer id may belong to another producer, and the broker would then drop
// our batches as duplicates. A transactional producer is safe, as the new coordinator refuses the
// old producer id.
void Producer::cluster_replaced() {
  if (context_.settings.transactional_id) return;
  session_->discard_identity();
  for (const auto& topic : topics_.all()) {
    for (const auto& partition : topic->partitions) Sequencer::disown_numbers(*partition);
  }
}

void Producer::topic_rejected(TopicInfo& info, Code error) {
  auto& topic = static_cast<Topic&>(info);
  topics_.note_change();
  if (front_->keeps_messages()) return front_->topic_changed(topic);
  for (const auto& partition : topic.partitions) queues_.fail_unsent(*partition, error);
  intake_.fail_waiting(topic, error);
}

}  // namespace shim
