#include "producer/producer.h"

#include "producer/send/idempotent_session.h"
#include "producer/spool/spool.h"
#include "producer/spool_outlet.h"
#include "producer/statistics/state_dump.h"
#include "producer/transactions/transactional_session.h"

namespace shim {
namespace {

std::unique_ptr<Session> make_session(Context& context, Cluster& cluster) {
  if (context.settings.transactional_id)
    return std::make_unique<TransactionalSession>(context, cluster);
  // A spool may hold the messages of an idempotent producer.
  if (context.settings.idempotence == Idempotence::Off && context.settings.spool.bytes_max == 0)
    return std::make_unique<Session>(context);
  return std::make_unique<IdempotentSession>(context, cluster);
}

}  // namespace

Producer::Producer(Settings settings, uint64_t seed, Instant now)
    : context_(std::move(settings), seed, now),
      cluster_(context_),
      metadata_(context_, cluster_, topics_, *this),
      session_(make_session(context_, cluster_)),
      queues_(context_, *session_),
      sender_(context_, cluster_, topics_, metadata_, *session_, queues_),
      intake_(context_, topics_, metadata_, *session_, queues_, sender_),
      transactions_(context_,
                    context_.settings.transactional_id
                        ? static_cast<TransactionalSession*>(session_.get())
                        : nullptr,
                    [this] { expedite(); }) {
  context_.journal = front_.get();
  queues_.explain_timeout = [this](const Batch& batch) { return timeout_causes_.of_batch(batch); };
  context_.handles.on_failure = [this](const Batch& batch) {
    unreported_failures_.add_failed(batch);
  };
}

Instant Producer::poll_deadline() const {
  if (!context_.commands.empty()) return context_.now;
  const Instant lasting = context_.lasting_timers.next();
  if (const auto& breakdown = context_.ending.breakdown)
    return std::min(lasting, breakdown->fail_messages_at);
  if (must_discard() || front_->has_work()) return context_.now;
  return std::min({lasting, rings_.next_sweep(), context_.timers.next()});
}

void Producer::handle_timeout() {
  run_or_break_down([this] {
    rings_.sweep();
    front_->feed();
    do {
      discarded_ = session_->is_halted();
      if (discarded_) front_->stop_sending();
      if (discarded_ && context_.has_unsettled_messages()) fail_queued(true, false);
      context_.timers.run(context_.now);
    } while (must_discard());
    statistics_.observe_session();
  });
  try {
    context_.lasting_timers.run(context_.now);
  } catch (const std::bad_alloc&) {
    handle_out_of_memory();
  }
  const auto& breakdown = context_.ending.breakdown;
  if (breakdown && context_.now >= breakdown->fail_messages_at) fail_all_after_breakdown();
}

template <class Use>
void Producer::with_link(ConnectionId connection, Use use) {
  run_or_break_down([&] {
    if (Link* link = cluster_.find_connection(connection)) use(*link);
  });
}

void Producer::handle_connected(ConnectionId connection) {
  with_link(connection, [](Link& link) { link.handle_connected(); });
}

void Producer::handle_certificates(ConnectionId connection, std::vector<CertificateCheck> checks) {
  with_link(connection, [&](Link& link) { link.handle_certificates(std::move(checks)); });
}

void Producer::handle_written(ConnectionId connection) {
  with_link(connection, [](Link& link) { link.handle_written(); });
}

void Producer::handle_frame(ConnectionId connection, Bytes frame) {
  with_link(connection, [&](Link& link) { link.handle_frame(frame); });
}

void Producer::handle_closed(ConnectionId connection, const Failure& why) {
  with_link(connection, [&](Link& link) { link.handle_closed(why); });
}

void Producer::handle_compressed(Batch& batch) {
  if (batch.state != Batch::State::Compressing) return;
  run_or_break_down([&] {
    const Topic& topic = topics_[batch.topic_index];
    queues_.finish_compression(batch);
    sender_.schedule(*topic.partitions[static_cast<size_t>(batch.partition)]);
  });
}

void Producer::handle_statistics(std::string json) {
  run_or_break_down([&] { statistics_.post(std::move(json)); });
}

void Producer::handle_kdc_answer(ConnectionId connection, const KdcAnswer& answer) {
  if (connection == AskKdc::kRenewal)
    return run_or_break_down([&] { context_.credentials.handle_ticket(answer); });
  with_link(connection, [&](Link& link) { link.handle_kdc_answer(answer); });
}

std::optional<HandleId> Producer::open_handle(uint32_t notice_kinds, std::function<void()> wake) {
  return context_.handles.open(notice_kinds, std::move(wake));
}

void Producer::watch_traffic(HandleId handle, uint32_t notice_kinds) {
  handle_state(handle).notice_kinds |= notice_kinds;
  context_.posts_traffic = true;
}

void Producer::close_handle(HandleId handle) {
  fail_all_after_breakdown();
  rings_.forget(handle);
  transactions_.forget(handle);
  if (!context_.ending.is_shut_down()) unreported_failures_.add_unread(handle, false);
  const int64_t waiting_sends = handle_state(handle).waiting_sends;
  context_.handles.close(handle);
  run_or_break_down([&] {
    if (waiting_sends > 0) {
      context_.log(kLogWarning, "TERMINATE",
                   "An attached handle ended with " + std::to_string(waiting_sends) +
                       " message(s) undelivered. They were waiting for room in the queue");
    }
    queries_.withdraw_all(handle);
    admin_.withdraw_all(handle);
    intake_.resolve_waiting();
  });
}

void Producer::drop_unawaited_reports(HandleId handle) {
  // Once the producer has shut down, its warning has counted these failures.
  if (!context_.ending.is_shut_down()) unreported_failures_.add_unread(handle, true);
  handle_state(handle).inbox.drop_unawaited();
}

void Producer::set_waiting_sends(HandleId handle, int64_t count) {
  if (count > handle_state(handle).waiting_sends) handle_state(handle).has_given_up = false;
  handle_state(handle).waiting_sends = count;
  // A commit may be waiting for the last of these sends to be queued.
  if (count == 0 && context_.settings.transactional_id) context_.signal();
}

void Producer::use_spool(spool::Contents contents) {
  const SpoolOutlet::Parts parts{context_, topic_lifetimes_, metadata_, *session_,
                                 queues_,  sender_,          intake_,   timeout_causes_};
  try {
    front_ = std::make_unique<spool::Spool>(context_, std::make_unique<SpoolOutlet>(parts),
                                            std::move(contents));
  } catch (const std::bad_alloc&) {
    handle_out_of_memory();
    throw;
  }
  context_.journal = context_.front = front_.get();
}

uint64_t Producer::request_sync() {
  uint64_t sync = uint64_t{1} << 52;  // No sync gets this far, and JavaScript can hold the number.
  run_or_break_down([&] { sync = front_->request_sync(); });
  return sync;
}

std::optional<Code> Producer::sync_result(uint64_t sync) const {
  const std::optional<Code> result = front_->sync_result(sync);
  return !result && has_broken_down() ? Code::LocalFatal : result;
}

Topic& Producer::open_topic(const std::string& name, const TopicSettings& settings,
                            bool for_message) {
  Topic& topic = topic_lifetimes_.open(name, settings, for_message);
  if (topic.is_spooled) run_or_break_down([&] { front_->topic_changed(topic); });
  return topic;
}

void Producer::close_topic(int32_t index) {
  run_or_break_down([&] { topic_lifetimes_.close(topics_[index]); });
}

bool Producer::set_paused(const std::string& topic, int32_t index, bool paused) {
  const Topic* found = topics_.find(topic);
  Partition* partition = found == nullptr ? nullptr : found->find_partition(index);
  if (partition == nullptr) return false;
  partition->paused = paused;
  run_or_break_down([&] { sender_.schedule(*partition); });
  return true;
}

Code Producer::submit(HandleId handle, const LargeContent* large, int64_t wall_clock_ms) {
  bool accepted = false;
  try {
    return rings_.submit(handle, large, wall_clock_ms, accepted);
  } catch (const std::bad_alloc&) {
    handle_out_of_memory();
    return accepted ? Code::NoError : Code::LocalFatal;
  }
}

Code Producer::refusal(HandleId sender, const Record& record, bool needs_room) const {
  if (needs_room) return intake_.refusal_with_room(sender, record);
  // No further send may wait for room, or a busy worker would keep the drain going.
  if (context_.ending.phase == Ending::Phase::Draining && !context_.handles[sender].is_draining)
    return Code::LocalDestroy;
  return intake_.refusal(record);
}

const WaitingChunk* Producer::undecided_chunk(HandleId handle) {
  if (has_broken_down()) return nullptr;
  const WaitingChunk* chunk = front_->undecided_chunk(handle);
  return chunk != nullptr ? chunk : intake_.undecided_chunk(handle);
}

void Producer::decide(HandleId handle, int32_t topic, uint32_t serial,
                      std::span<const int32_t> partitions) {
  run_or_break_down([&] {
    Topic* found = topics_.find(topic);
    if (found == nullptr) return;
    front_->decide(handle, *found, serial, partitions);
    intake_.decide(handle, *found, serial, partitions);
  });
}

void Producer::expedite() {
  run_or_break_down([this] { sender_.expedite(); });
}

void Producer::purge(bool queued, bool in_flight) {
  if (queued) give_up(kOwner);
  run_or_break_down([&] {
    if (queued) front_->purge();
    fail_queued(queued, in_flight);
  });
}

void Producer::fail_queued(bool queued, bool in_flight) {
  context_.debug(Debug::Queue, "PURGE", [&] {
    return "Purging, with " + std::to_string(context_.handles.unsettled().messages) +
           " message(s) unsettled";
  });
  for (const auto& topic : topics_.all()) {
    for (const auto& partition : topic->partitions) {
      if (in_flight) {
        queues_.fail_if(*partition, Code::LocalPurgeInflight,
                        [](const Batch& batch) { return batch.state == Batch::State::InFlight; });
      }
      if (queued) queues_.fail_unsent(*partition, Code::LocalPurgeQueue);
    }
    if (queued) intake_.fail_waiting(*topic, Code::LocalPurgeQueue);
  }
}

void Producer::log(Print line, std::string debug_context) {
  context_.log(line.level, std::move(line.facility), std::move(line.text),
               std::move(debug_context));
}

std::string Producer::describe_state() const { return dump_state(context_, cluster_, topics_); }

}  // namespace shim
