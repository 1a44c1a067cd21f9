#include "producer/producer.h"

#include "producer/send/idempotent_session.h"
#include "producer/transactions/transactional_session.h"

namespace shim {
namespace {

constexpr Micros kWindUpRetry = 50 * kMillisecond;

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
      intake_(context_, topics_, metadata_, *session_, backlog_, sender_),
      transactions_(context_,
                    context_.settings.transactional_id
                        ? static_cast<TransactionalSession*>(session_.get())
                        : nullptr,
                    [this] { expedite(); }) {
  backlog_.explain_timeout = [this](const Batch& batch) { return timeout_causes_.of_batch(batch); };
}

Instant Producer::poll_deadline() const {
  if (!context_.commands.empty()) return context_.now;
  const Instant lasting = context_.lasting_timers.next();
  if (broken_down_) return std::min(lasting, wind_up_at_);
  if (must_discard() || (spool_ && spool_->has_work())) return context_.now;
  const Instant sweep = rings_.in_burst() ? swept_at_ + Rings::kSweepInterval : kNever;
  return std::min({lasting, sweep, context_.timers.next()});
}

void Producer::handle_timeout() {
  guarded([this] {
    rings_.sweep();
    swept_at_ = context_.now;
    if (spool_) spool_->feed();
    do {
      discarded_ = halted();
      if (discarded_ && spool_) spool_->let_go();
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
  if (context_.now >= wind_up_at_) wind_up();
}

template <class Tell>
void Producer::tell_link(ConnectionId connection, Tell tell) {
  guarded([&] {
    if (Link* link = cluster_.find_connection(connection)) tell(*link);
  });
}

void Producer::handle_connected(ConnectionId connection) {
  tell_link(connection, [](Link& link) { link.handle_connected(); });
}

void Producer::handle_certificates(ConnectionId connection, std::vector<CertificateCheck> checks) {
  tell_link(connection, [&](Link& link) { link.handle_certificates(std::move(checks)); });
}

void Producer::handle_written(ConnectionId connection) {
  tell_link(connection, [](Link& link) { link.handle_written(); });
}

void Producer::handle_frame(ConnectionId connection, Bytes frame) {
  tell_link(connection, [&](Link& link) { link.handle_frame(frame); });
}

void Producer::handle_closed(ConnectionId connection, const Failure& why) {
  tell_link(connection, [&](Link& link) { link.handle_closed(why); });
}

void Producer::handle_compressed(Batch& batch) {
  if (batch.state != Batch::State::Compressing) return;
  guarded([&] {
    const Topic& topic = topics_[batch.topic_index];
    backlog_.finish_compression(batch);
    sender_.review(*topic.partitions[static_cast<size_t>(batch.partition)]);
  });
}

void Producer::handle_statistics(std::string json) {
  guarded([&] { statistics_.post(std::move(json)); });
}

void Producer::handle_kdc_answer(ConnectionId connection, const KdcAnswer& answer) {
  if (connection == AskKdc::kRenewal)
    return guarded([&] { context_.credentials.handle_ticket(answer); });
  tell_link(connection, [&](Link& link) { link.handle_kdc_answer(answer); });
}

void Producer::handle_out_of_memory() noexcept {
  if (std::exchange(broken_down_, true)) return;
  breakdown_is_news_ = !context_.fatal;
  // Short enough to need no allocation.
  if (breakdown_is_news_) context_.fatal = {Code::LocalCritSysResource, "Out of memory"};
  context_.commands.clear();
  rings_.strand();
  wind_up_at_ = context_.now;
  context_.signal();
}

// Each step is all or nothing, so it goes on from where it was once there is memory again.
void Producer::wind_up() noexcept {
  const Code error = context_.shut_down ? Code::LocalDestroy : Code::LocalCritSysResource;
  wind_up_at_ = kNever;
  try {
    for (const auto& topic : topics_.all()) {
      for (const auto& partition : topic->partitions) backlog_.abandon(*partition, error);
    }
    rings_.unload_stranded();
    if (spool_) spool_->let_go();
    for (const auto& topic : topics_.all()) intake_.fail_waiting(*topic, error);
    if (breakdown_is_news_) context_.announce_fatal();
    breakdown_is_news_ = false;
  } catch (const std::bad_alloc&) {
    wind_up_at_ = context_.now + kWindUpRetry;
  }
}

std::optional<HandleId> Producer::open_handle(uint32_t notice_kinds, std::function<void()> wake) {
  return context_.mailboxes.open(notice_kinds, std::move(wake));
}

void Producer::watch_traffic(HandleId handle, uint32_t notice_kinds) {
  mailbox(handle).notice_kinds |= notice_kinds;
  context_.posts_traffic = true;
}

void Producer::close_handle(HandleId handle) {
  if (broken_down_) wind_up();
  rings_.forget(handle);
  transactions_.forget(handle);
  context_.mailboxes.close(handle);
  guarded([&] {
    queries_.withdraw_all(handle);
    admin_.withdraw_all(handle);
    intake_.resolve_waiting();
  });
}

void Producer::set_waiting_sends(HandleId handle, int64_t count) {
  mailbox(handle).waiting_sends = count;
  // A commit may be waiting for the last of them.
  if (count == 0 && context_.settings.transactional_id) context_.signal();
}

void Producer::use_spool(spool::Contents contents) {
  const spool::Host host{context_,  topics_,  topic_lifetimes_, metadata_,
                         *session_, backlog_, sender_,          intake_};
  try {
    spool_ = std::make_unique<spool::Spool>(host, std::move(contents));
  } catch (const std::bad_alloc&) {
    handle_out_of_memory();
    throw;
  }
  context_.spool = spool_.get();
}

Topic& Producer::open_topic(const std::string& name, const TopicSettings& settings) {
  return topic_lifetimes_.open(name, settings);
}

void Producer::close_topic(int32_t index) {
  guarded([&] { topic_lifetimes_.close(topics_[index]); });
}

bool Producer::set_paused(const std::string& topic, int32_t index, bool paused) {
  const Topic* found = topics_.find(topic);
  Partition* partition = found == nullptr ? nullptr : found->find_partition(index);
  if (partition == nullptr) return false;
  partition->paused = paused;
  guarded([&] { sender_.review(*partition); });
  return true;
}

Code Producer::submit(HandleId handle, const Beside* beside, int64_t wall_clock_ms) {
  bool accepted = false;
  try {
    return rings_.submit(handle, beside, wall_clock_ms, accepted);
  } catch (const std::bad_alloc&) {
    handle_out_of_memory();
    return accepted ? Code::NoError : Code::LocalFatal;
  }
}

Code Producer::refusal(const Record& record, bool needs_room) const {
  return needs_room ? intake_.refusal_with_room(record) : intake_.refusal(record);
}

const WaitingChunk* Producer::undecided_chunk(HandleId handle) {
  return broken_down_ ? nullptr : intake_.undecided_chunk(handle);
}

void Producer::decide(HandleId handle, int32_t topic, uint32_t serial,
                      std::span<const int32_t> partitions) {
  guarded([&] {
    if (Topic* found = topics_.find(topic)) intake_.decide(handle, *found, serial, partitions);
  });
}

void Producer::expedite() {
  guarded([this] { sender_.expedite(); });
}

void Producer::purge(bool queued, bool in_flight) {
  guarded([&] {
    if (spool_ && queued) spool_->purge();
    fail_queued(queued, in_flight);
  });
}

void Producer::fail_queued(bool queued, bool in_flight) {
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

void Producer::shut_down(bool exiting) {
  if (std::exchange(context_.shut_down, true)) return;
  const Mailboxes& mailboxes = context_.mailboxes;
  context_.settings.print_logs |= exiting;
  // At exit, a success that nobody polled for is no loss.
  Load left = exiting ? mailboxes.unsettled() : mailboxes.queued();
  if (exiting) left += mailboxes.untaken_failures();
  if (spool_) left -= mailboxes.unsettled();
  const int log_level = context_.settings.log_level;
  guarded([&] {
    if (const int64_t count = left.messages + mailboxes.waiting_sends(); count > 0) {
      context_.log(kLogWarning, "TERMINATE",
                   "Producer terminating with " + std::to_string(count) + " message(s) (" +
                       std::to_string(left.bytes) +
                       " bytes) undelivered or unreported: call rd_kafka_flush first");
    }
    context_.settings.log_level = -1;
    if (spool_) spool_->let_go();
    for (const auto& topic : topics_.all()) {
      for (const auto& partition : topic->partitions)
        backlog_.fail_if(*partition, Code::LocalDestroy, [](const Batch&) { return true; });
      intake_.fail_waiting(*topic, Code::LocalDestroy);
    }
  });
  if (broken_down_) wind_up();
  if (spool_) {
    context_.settings.log_level = log_level;
    spool_->close(!broken_down_);
    context_.settings.log_level = -1;
  }
  context_.signal();
}

void Producer::log(Print line, std::string debug_context) {
  context_.log(line.level, std::move(line.facility), std::move(line.text),
               std::move(debug_context));
}

std::unique_ptr<Partition> Producer::make_partition(Topic& topic, int32_t index) {
  return std::make_unique<Partition>(topic, index, context_.timers, review_);
}

void Producer::topic_updated(Topic& topic) {
  topic.tally.described_at = context_.now;
  if (topic.partition_count < std::ssize(topic.partitions)) intake_.change_terms();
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
  intake_.change_terms();
  for (const auto& partition : topic.partitions) backlog_.fail_unsent(*partition, error);
  intake_.fail_waiting(topic, error);
}

}  // namespace shim
