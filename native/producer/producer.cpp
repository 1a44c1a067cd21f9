#include "producer/producer.h"

#include "producer/send/idempotent_session.h"
#include "producer/transactions/transactional_session.h"

namespace shim {
namespace {

std::unique_ptr<Session> make_session(Context& context, Cluster& cluster) {
  if (context.settings.transactional_id)
    return std::make_unique<TransactionalSession>(context, cluster);
  if (context.settings.idempotent) return std::make_unique<IdempotentSession>(context, cluster);
  return std::make_unique<Session>();
}

}  // namespace

Producer::Producer(Settings settings, uint64_t seed, Instant now)
    : context_(std::move(settings), seed, now),
      review_([this](Partition& partition) { sender_.review(partition); }),
      cluster_(context_),
      metadata_(context_, cluster_, topics_, *this),
      session_(make_session(context_, cluster_)),
      backlog_(context_, *session_),
      sender_(context_, cluster_, topics_, metadata_, *session_, backlog_),
      intake_(context_, topics_, metadata_, *session_, backlog_, sender_) {}

TransactionalSession* Producer::transactions() {
  return context_.settings.transactional_id ? static_cast<TransactionalSession*>(session_.get())
                                            : nullptr;
}

void Producer::handle_timeout() {
  do {
    discarded_ = halted();
    if (discarded_ && context_.has_unsettled_messages()) purge(true, false);
    context_.timers.run(context_.now);
  } while (must_discard());
  statistics_.observe_session();
}

void Producer::handle_connected(ConnectionId connection) {
  if (Link* link = cluster_.find_connection(connection)) link->handle_connected();
}

void Producer::handle_written(ConnectionId connection) {
  if (Link* link = cluster_.find_connection(connection)) link->handle_written();
}

void Producer::handle_frame(ConnectionId connection, Bytes frame) {
  if (Link* link = cluster_.find_connection(connection)) link->handle_frame(frame);
}

void Producer::handle_closed(ConnectionId connection, const Failure& why) {
  if (Link* link = cluster_.find_connection(connection)) link->handle_closed(why);
}

void Producer::handle_compressed(Batch& batch) {
  if (batch.state != Batch::State::Compressing) return;
  const Topic& topic = topics_[batch.topic_index];
  Backlog::finish_compression(batch, topic.settings.codec);
  sender_.review(*topic.partitions[static_cast<size_t>(batch.partition)]);
}

Topic& Producer::open_topic(const std::string& name, const TopicSettings& settings) {
  const Settings& limits = context_.settings;
  Topic& topic =
      topics_.open(name, settings, std::min(limits.batch_bytes_max, limits.message_bytes_max));
  topic.tally.opened_at = std::min(topic.tally.opened_at, context_.now);
  if (topic.users == 1) metadata_.refresh(topic);
  return topic;
}

void Producer::purge(bool queued, bool in_flight) {
  context_.debug(Debug::Queue, "PURGE", [&] {
    return "Purging, with " + std::to_string(context_.mailboxes.unsettled().messages) +
           " message(s) unsettled";
  });
  for (const auto& topic : topics_.all()) {
    for (const auto& partition : topic->partitions) {
      if (in_flight) {
        backlog_.fail_if(*partition, Code::LocalPurgeInflight,
                         [](const Batch& batch) { return batch.state == Batch::State::InFlight; });
      }
      if (queued) backlog_.fail_unsent(*partition, Code::LocalPurgeQueue);
    }
    if (queued) intake_.fail_waiting(*topic, Code::LocalPurgeQueue);
  }
}

void Producer::abandon() {
  for (const auto& topic : topics_.all()) {
    for (const auto& partition : topic->partitions) {
      backlog_.fail_if(*partition, Code::LocalDestroy, [](const Batch& /*batch*/) { return true; });
    }
    intake_.fail_waiting(*topic, Code::LocalDestroy);
  }
  context_.signal();
}

void Producer::close_handle(HandleId handle) {
  context_.mailboxes.close(handle);
  queries_.withdraw_all(handle);
  intake_.drain_all();
}

std::unique_ptr<Partition> Producer::make_partition(Topic& topic, int32_t index) {
  return std::make_unique<Partition>(topic, index, context_.timers, review_);
}

void Producer::topic_updated(Topic& topic) {
  topic.tally.described_at = context_.now;
  intake_.drain(topic);
  for (const auto& partition : topic.partitions) {
    if (partition->index >= topic.partition_count)
      backlog_.fail_unsent(*partition, Code::LocalUnknownPartition);
    if (!partition->batches.empty()) sender_.review(*partition);
  }
}

void Producer::topic_replaced(Topic& topic) {
  // A transaction cannot change epoch; if the broker refuses its numbers, it aborts.
  if (context_.settings.transactional_id) return;
  for (const auto& partition : topic.partitions) {
    partition->sequencing.gap = partition->sequencing.identity.valid();
  }
}

// Our id may be another producer's there, whose batches would pass for duplicates of ours. A
// transactional id needs no help: the new coordinator refuses the old producer id.
void Producer::cluster_replaced() {
  if (context_.settings.transactional_id) return;
  session_->discard_identity();
  for (const auto& topic : topics_.all()) {
    for (const auto& partition : topic->partitions) Sequencer::disown_numbers(*partition);
  }
}

void Producer::topic_rejected(Topic& topic, Code error) {
  for (const auto& partition : topic.partitions) backlog_.fail_unsent(*partition, error);
  intake_.fail_waiting(topic, error);
}

}  // namespace shim
