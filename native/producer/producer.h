#pragma once

#include "cluster/queries.h"
#include "producer/queue/intake.h"
#include "producer/statistics/statistics.h"

namespace shim {

class TransactionalSession;

// A Kafka producer without IO, threads or a clock. One lock, its driver's, guards all of it.
//
// The driver calls `advance` with the time, then any `handle_*` or user call, and then
// `wake_handles`. When `poll_deadline` comes, it calls `handle_timeout` and carries out
// `poll_commands` in order.
class Producer final : private MetadataObserver {
 public:
  Producer(Settings settings, uint64_t seed, Instant now);

  void advance(Instant now) { context_.now = std::max(context_.now, now); }
  void wake_handles() { context_.mailboxes.wake_if_signalled(); }

  Instant poll_deadline() const {
    const bool work_waits = !context_.commands.empty() || must_discard();
    return work_waits ? context_.now : context_.timers.next();
  }
  std::vector<Command> poll_commands() { return std::exchange(context_.commands, {}); }

  void handle_timeout();
  void handle_connected(ConnectionId connection);
  void handle_written(ConnectionId connection);
  void handle_frame(ConnectionId connection, Bytes frame);  // Without its size.
  void handle_closed(ConnectionId connection, const Failure& why);
  void handle_compressed(Batch& batch);

  // Each open needs a close.
  Topic& open_topic(const std::string& name, const TopicSettings& settings);
  static void close_topic(Topic& topic) { topic.users--; }

  Code produce(Topic& topic, const Message& message) {
    // A message can come after its topic was closed, and with that the asking about it.
    if (topic.partition_count == 0 && topic.users == 0) metadata_.refresh(topic);
    return intake_.accept(topic, message);
  }

  // What is queued now does not wait for `linger.ms`.
  void expedite() { sender_.expedite(); }

  void set_paused(Partition& partition, bool paused) {
    partition.paused = paused;
    sender_.review(partition);
  }

  void purge(bool queued, bool in_flight);

  // Fails every unsettled message, when the driver has stopped for good.
  void abandon();

  void close_handle(HandleId handle);

  ProducerContext& context() { return context_; }
  Mailboxes& mailboxes() { return context_.mailboxes; }
  Cluster& cluster() { return cluster_; }
  Topics& topics() { return topics_; }
  Metadata& metadata() { return metadata_; }
  Session& session() { return *session_; }
  Intake& intake() { return intake_; }
  Queries& queries() { return queries_; }
  Statistics& statistics() { return statistics_; }

  // Null without a transactional id.
  TransactionalSession* transactions();

 private:
  std::unique_ptr<Partition> make_partition(Topic& topic, int32_t index) override;
  void topic_updated(Topic& topic) override;
  void topic_replaced(Topic& topic) override;
  void cluster_replaced() override;
  void topic_rejected(Topic& topic, Code error) override;

  // After a fatal error, or in a transaction that must abort, nothing queued may be sent.
  bool halted() const { return context_.fatal || session_->discarding(); }
  bool must_discard() const { return halted() != discarded_; }

  ProducerContext context_;
  std::function<void(Partition&)> review_;
  Cluster cluster_;
  Topics topics_;
  Metadata metadata_;
  std::unique_ptr<Session> session_;
  Backlog backlog_;
  Sender sender_;
  Intake intake_;
  Queries queries_{context_, cluster_, metadata_};
  Statistics statistics_{context_, cluster_, topics_, *session_};
  bool discarded_ = false;
};

}  // namespace shim
