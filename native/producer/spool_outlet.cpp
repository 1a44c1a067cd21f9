#include "producer/spool_outlet.h"

namespace shim {

Topic& SpoolOutlet::retain_topic(const std::string& name) {
  Topic& topic = parts_.topic_lifetimes.retain_for_spool(name);
  // So the producer id is asked for beside the metadata.
  if (parts_.context.settings.idempotence != Idempotence::Off)
    parts_.session.expect_message(topic.settings);
  return topic;
}

void SpoolOutlet::enqueue(Topic& topic, const BatchPtr& batch) {
  Partition& partition = *topic.find_partition(batch->partition);
  parts_.queues.adopt(partition, batch);
  handles_.admit(kOwner, load_of(*batch));
  parts_.queues.prepare(*batch, partition.settings());
  parts_.sender.schedule(partition);
}

void SpoolOutlet::recall(Topic& topic, int32_t index, Recall which) {
  Partition& partition = *topic.partitions[static_cast<size_t>(index)];
  if (which == Recall::AllButInFlight)
    return parts_.queues.fail_unsent(partition, Code::LocalRetry);
  // Only from the end, or a batch that stays would overtake one that goes.
  while (!partition.batches.empty()) {
    Batch& last = *partition.batches.back();
    if (last.attempts > 0 || last.has_sequence() || last.inherited) return;
    parts_.queues.fail(partition, last, Code::LocalRetry);
  }
}

Load SpoolOutlet::unserved_reports() const {
  Load unserved = handles_.queued();
  unserved -= handles_.unsettled();
  return unserved;
}

bool SpoolOutlet::is_draining(HandleId handle) const {
  return handles_[handle].is_draining || parts_.context.ending.phase == Ending::Phase::Draining;
}

}  // namespace shim
