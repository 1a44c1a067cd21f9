#pragma once

#include "cluster/queries.h"
#include "cluster/topic_admin.h"
#include "producer/queue/front_stage.h"
#include "producer/queue/rings.h"
#include "producer/queue/topic_lifetimes.h"
#include "producer/reports/unreported_failures.h"
#include "producer/send/timeout_causes.h"
#include "producer/spool/store/contents.h"
#include "producer/statistics/statistics.h"
#include "producer/transactions/transaction_calls.h"

namespace shim {

// A Kafka producer without IO or threads. Its driver is `Engine`, or the simulator. One lock, which
// the driver owns, guards the whole producer.
//
// The driver calls `advance` before any `handle_*`, or `begin_call` before a user's call, and
// `wake_handles` after either. When `poll_deadline` comes, the driver calls `handle_timeout` and
// carries out `poll_commands` in order.
//
// An allocation that fails while a message is being accepted only refuses that message. Anywhere
// else the failure may have cut a change short, so the producer breaks down: it raises a fatal
// error, stops all its logic, and reports every message as failed. A caller that catches
// `std::bad_alloc` from the producer must call `handle_out_of_memory`.
class Producer final : private MetadataObserver {
 public:
  Producer(Settings settings, uint64_t seed, Instant now);

  // For the driver.
  void advance(Instant now) { context_.now = std::max(context_.now, now); }
  void begin_call(Instant now) {
    advance(now);
    if (rings_.is_leased()) run_or_break_down([this] { rings_.end_lease(); });
  }
  void wake_handles() { context_.handles.wake_if_signalled(); }
  Instant poll_deadline() const;
  std::vector<Command> poll_commands() { return std::exchange(context_.commands, {}); }
  bool has_broken_down() const { return context_.ending.breakdown.has_value(); }

  void handle_timeout();
  void handle_connected(ConnectionId connection);
  void handle_certificates(ConnectionId connection, std::vector<CertificateCheck> checks);
  void handle_written(ConnectionId connection);
  void handle_frame(ConnectionId connection, Bytes frame);  // Without its size prefix.
  void handle_closed(ConnectionId connection, const Failure& why);
  void handle_compressed(Batch& batch);
  void handle_statistics(std::string json);  // Empty if the text could not be written.
  void handle_kdc_answer(ConnectionId connection, const KdcAnswer& answer);
  void handle_disk_done(const std::function<void()>& done) { run_or_break_down(std::cref(done)); }
  void handle_out_of_memory() noexcept;

  // Handles. The first is the owner's.
  std::optional<HandleId> open_handle(uint32_t notice_kinds, std::function<void()> wake);
  void watch_traffic(HandleId handle, uint32_t notice_kinds);
  void close_handle(HandleId handle);
  // For a handle that is ending, and will settle its promises but run no report callback.
  void drop_unawaited_reports(HandleId handle);
  HandleState& handle_state(HandleId handle) { return context_.handles[handle]; }
  void release_served(HandleId handle) { context_.handles.release_served(handle); }
  void set_waiting_sends(HandleId handle, int64_t count);

  // Call once the owner's handle is open, and before any topic is.
  void use_spool(spool::Contents contents);
  FrontStage& front_stage() const { return *front_; }

  // As in `FrontStage`, except that a breakdown fails every sync that has not succeeded.
  uint64_t request_sync();
  std::optional<Code> sync_result(uint64_t sync) const;

  // Topics. Each open needs a close.
  Topic& open_topic(const std::string& name, const TopicSettings& settings,
                    bool for_message = false);
  // `reopen_topic` and `close_topic` need only `advance`, so they leave a lease open. That is safe,
  // as neither can cause a message to be refused, and a sweep comes before any topic is freed.
  bool reopen_topic(int32_t index, int64_t settings_revision) {
    return topic_lifetimes_.reopen(index, settings_revision);
  }
  void close_topic(int32_t index);
  // Changes `Topic::users_by_name`. This call also needs only `advance`.
  void count_user_by_name(int32_t index, int change) { topics_[index].users_by_name += change; }
  // False if there is no such partition.
  bool set_paused(const std::string& topic, int32_t index, bool paused);

  // Messages. See `Rings` and `Intake`.
  void use_ring(HandleId handle, Ring ring) { rings_.use(handle, ring); }
  Code submit(HandleId handle, const LargeContent* large, int64_t wall_clock_ms);
  Code refusal(HandleId sender, const Record& record, bool needs_room) const;
  const WaitingChunk* undecided_chunk(HandleId handle);
  void decide(HandleId handle, int32_t topic, uint32_t serial, std::span<const int32_t> partitions);
  bool has_unplaced_messages() const {
    return intake_.has_waiting() || front_->may_ask_partitioner();
  }
  void expedite();  // What is queued now does not wait for `linger.ms`.
  void purge(bool queued, bool in_flight);

  // What a flush returns once its messages have settled. See `UnreportedFailures`.
  Code take_unreported_error(HandleId handle) { return unreported_failures_.take_error(handle); }
  void add_abandoned_failure(HandleId handle, const std::string& topic, Code error) {
    unreported_failures_.add_abandoned(handle, topic, error);
  }
  // A flush or a drain has run out of time, so no drain waits for the same messages again.
  void give_up(HandleId handle) { context_.handles.give_up(handle); }

  // Ending. After `begin_drain`, the driver keeps going until `is_drained`, for at most
  // `drain_timeout`. The owner's drain is the whole producer's.
  // `begin_drain` is false if the handle should not queue the sends that wait for room.
  bool begin_drain(HandleId handle);
  bool is_drained(HandleId handle) const;

  // Fails what is left, with a warning, once the driver has stopped for good. `exiting` means that
  // no callback can run any more.
  void shut_down(bool exiting);

  void add_bootstrap(const Address& address) { cluster_.add_bootstrap(address); }
  void log(Print line, std::string debug_context);
  void set_log_level(int level) { context_.settings.log_level = level; }
  void stop_printing_logs() { context_.settings.print_logs = false; }
  void raise_fatal(Code code, std::string text) { context_.raise_fatal(code, std::move(text)); }

  // The calls that do not concern queued messages.
  TransactionCalls& transactions() { return transactions_; }
  Queries& queries() { return queries_; }
  TopicAdmin& admin() { return admin_; }
  Credentials& credentials() { return context_.credentials; }

  // Recomputes every cached count and cross-reference. The check must pass between any two calls.
  void check_invariants() const;
  std::string describe_state() const;

  // Read-only access.
  const ProducerContext& context() const { return context_; }
  const Cluster& cluster() const { return cluster_; }
  const Topics& topics() const { return topics_; }
  const Metadata& metadata() const { return metadata_; }
  const TimeoutCauses& timeout_causes() const { return timeout_causes_; }

 private:
  template <class Work>
  void run_or_break_down(Work work) {
    if (has_broken_down()) return;
    try {
      work();
      rings_.end_lease_if_broken();
    } catch (const std::bad_alloc&) {
      handle_out_of_memory();
    }
  }
  template <class Use>
  void with_link(ConnectionId connection, Use use);
  void fail_queued(bool queued, bool in_flight);
  void fail_all_after_breakdown() noexcept;  // Does nothing without a breakdown.

  void leader_changed(PartitionInfo& info, bool has_moved) override;
  void topic_updated(TopicInfo& info) override;
  void topic_replaced(TopicInfo& info) override;
  void cluster_replaced() override;
  void topic_rejected(TopicInfo& info, Code error) override;

  bool must_discard() const { return session_->is_halted() != discarded_; }

  ProducerContext context_;
  Cluster cluster_;
  Topics topics_;
  Metadata metadata_;
  std::unique_ptr<Session> session_;
  PartitionQueues queues_;
  Sender sender_;
  Intake intake_;
  Rings rings_{context_, topics_, intake_, sender_};
  TopicLifetimes topic_lifetimes_{context_, topics_, metadata_, *session_, sender_};
  TransactionCalls transactions_;
  Queries queries_{context_, cluster_, metadata_};
  TopicAdmin admin_{context_, cluster_, metadata_};
  Statistics statistics_{context_, cluster_, topics_, *session_};
  TimeoutCauses timeout_causes_{context_, cluster_, topics_, *session_};
  UnreportedFailures unreported_failures_{context_, topics_};
  std::unique_ptr<FrontStage> front_ = std::make_unique<FrontStage>();
  bool discarded_ = false;  // The queue has been emptied since the session last halted.
};

}  // namespace shim
