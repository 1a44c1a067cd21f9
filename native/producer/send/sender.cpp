#include "producer/send/sender.h"

#include "producer/send/storage_proof.h"
#include "producer/state/journal.h"

namespace shim {
namespace {

constexpr int16_t kZstdProduceVersionMin = 7;

// Time for the broker's own REQUEST_TIMED_OUT to arrive before the request is given up.
constexpr Micros kReplyGrace = 5 * kSecond;

constexpr Micros kEarlyDepartureMax = 5 * kMillisecond;

// Cutting a batch copies its records. That is done only on a connection that carries less than this
// rate, and only to fill at least 1/`kRequestPartsMax` of a request.
constexpr size_t kSlowBytesPerMicrosecond = 250;
constexpr size_t kRequestPartsMax = 32;

// Topics can share a request only if they agree on its fields.
bool can_share_request(const TopicSettings& one, const TopicSettings& other) {
  return one.acks == other.acks && one.request_timeout_ms == other.request_timeout_ms;
}

// Adds a batch that is being sent to the statistics, and returns its number of messages.
int64_t record_send(Context& context, Link& link, const SentBatch& sent) {
  Partition& partition = *sent.partition;
  const Batch& batch = *sent.batch;
  const auto wire_bytes = static_cast<int64_t>(kBatchHeaderBytes + batch.wire_records().size());
  partition.tally.messages_sent += batch.header.record_count;
  partition.tally.bytes_sent += static_cast<int64_t>(kBatchHeaderBytes + batch.records.size());
  if (batch.attempts > 1) link.tally.batches_resent++;
  if (context.measures()) {
    link.tally.queue_wait.add(context.now - batch.first_enqueued_at);
    partition.topic.tally.batch_bytes.add(wire_bytes);
    partition.topic.tally.batch_messages.add(batch.header.record_count);
  }
  context.debug(Debug::Message, "PRODUCE", [&] {
    return link.name() + ": " + partition.name() + ": Sending " + std::to_string(batch.count()) +
           " message(s) in " + std::to_string(wire_bytes) + " bytes, attempt " +
           std::to_string(batch.attempts);
  });
  return batch.header.record_count;
}

}  // namespace

Sender::Sender(Context& context, Cluster& cluster, Topics& topics, Metadata& metadata,
               Session& session, PartitionQueues& queues)
    : context_(context),
      cluster_(cluster),
      topics_(topics),
      metadata_(metadata),
      session_(session),
      queues_(queues),
      sequencer_(context, session, queues),
      results_(context, metadata, queues, sequencer_),
      resume_timer_(context.timers, [this] { resume_blocked(); }) {
  session.on_resume = [this] { resume_timer_.set(context_.now); };
  cluster.on_change.emplace_back([this](Link& link) {
    const auto found = ready_.find(link.broker_id);
    if (found != ready_.end() && !found->second.partitions.empty()) {
      found->second.timer.set_no_later_than(context_.now);
    }
  });
}

Sender::Wait& Sender::wait_of(Partition& partition) {
  auto& waits = waits_[&partition.topic];
  const auto index = static_cast<size_t>(partition.index);
  if (index >= waits.size()) waits.resize(index + 1);
  if (!waits[index])
    waits[index] =
        std::make_unique<Wait>(context_.timers, [this, &partition] { schedule(partition); });
  return *waits[index];
}

const Sender::Wait* Sender::find_wait(const Partition& partition) const {
  const auto found = waits_.find(&partition.topic);
  const auto index = static_cast<size_t>(partition.index);
  return found == waits_.end() || index >= found->second.size() ? nullptr
                                                                : found->second[index].get();
}

void Sender::schedule(Partition& partition) {
  Wait& wait = wait_of(partition);
  if (next_to_send(partition, wait) == nullptr || wait.listed_for_broker == partition.leader)
    return;
  wait.listed_for_broker = partition.leader;
  ReadyList& ready = ready_list(partition.leader);
  ready.partitions.push_back(&partition);
  ready.timer.set_no_later_than(context_.now);
}

// Null if the partition must wait.
Batch* Sender::next_to_send(Partition& partition, Wait& wait) {
  wait.expiry_timer.set_no_later_than(queues_.fail_expired(partition));
  if (partition.requests_in_flight == 0) {
    sequencer_.recover(partition);
    partition.unsent = storage_proof::first_to_send(partition);
  }
  if (session_.is_halted()) {
    queues_.fail_unsent(partition, Code::LocalPurgeQueue);
    return nullptr;
  }
  if (partition.batches.empty() || partition.paused) return nullptr;

  const Link* leader = cluster_.find(partition.leader);
  if (leader == nullptr || leader->is_unhealthy()) metadata_.refresh(partition.topic);
  if (leader == nullptr || partition.unsent == partition.batches.end()) return nullptr;
  Batch& batch = **partition.unsent;
  if (batch.state == Batch::State::Compressing || !pipeline_has_room(partition)) return nullptr;
  if (context_.now < partition.retry_at) {
    wait.send_timer.set_no_later_than(partition.retry_at);
    return nullptr;
  }
  return is_blocked(partition, batch) || lingers(partition, wait, batch) ? nullptr : &batch;
}

bool Sender::pipeline_has_room(const Partition& partition) const {
  if (partition.requests_in_flight == 0) return true;
  // After an error or a change of leader, the requests in flight must end first, or order would be
  // lost.
  if (partition.recovering || partition.in_flight_to != partition.leader) return false;
  // Batches under different producer ids could overtake each other.
  if (partition.batches.front()->inherited || (*partition.unsent)->inherited) return false;
  return partition.requests_in_flight < sequencer_.in_flight_max(partition);
}

// Batches that are due at about the same time leave together. Otherwise steady traffic to many
// partitions would take a request, and its wakes, for each.
Instant Sender::departure_for(const Batch& batch) {
  const Instant due = batch.first_enqueued_at + context_.settings.linger;
  if (next_departure_ <= batch.first_enqueued_at || next_departure_ < due - kEarlyDepartureMax)
    next_departure_ = due;
  return std::min(due, next_departure_);
}

Instant Sender::plan_departure(Instant latest) {
  if (next_departure_ <= context_.now) next_departure_ = latest;
  return std::min(next_departure_, latest);
}

bool Sender::lingers(Partition& partition, Wait& wait, Batch& batch) {
  if (batch.state != Batch::State::Open || batch.first_enqueued_at <= expedited_at_) return false;
  if (batch.lingers_until == 0) batch.lingers_until = departure_for(batch);
  if (batch.lingers_until <= context_.now) return false;
  wait.send_timer.set_no_later_than(batch.lingers_until);
  if (!std::exchange(wait.listed_as_lingering, true)) lingering_.push_back(&partition);
  return true;
}

bool Sender::is_blocked(Partition& partition, const Batch& batch) {
  if (session_.admits(partition) && sequencer_.can_number(partition, batch)) return false;
  block(partition);
  return true;
}

void Sender::block(Partition& partition) {
  if (!std::exchange(wait_of(partition).listed_as_blocked, true)) blocked_.push_back(&partition);
}

void Sender::expedite() {
  expedited_at_ = context_.now;
  for (Partition* partition : std::exchange(lingering_, {})) {
    wait_of(*partition).listed_as_lingering = false;
    schedule(*partition);
  }
}

void Sender::forget(const std::set<const Topic*>& topics) {
  const auto is_theirs = [&](const Partition* one) { return topics.contains(&one->topic); };
  for (auto& [broker_id, ready] : ready_) std::erase_if(ready.partitions, is_theirs);
  std::erase_if(lingering_, is_theirs);
  std::erase_if(blocked_, is_theirs);
  for (const Topic* topic : topics) waits_.erase(topic);
}

void Sender::check_invariants() const {
  const auto has = [](const auto& list, const Partition* partition) {
    return std::ranges::find(list, partition) != list.end();
  };
  size_t topics_with_waits = 0;
  for (const auto& topic : topics_.all()) {
    topics_with_waits += waits_.count(topic.get());
    for (const auto& partition : topic->partitions) {
      const Wait* found = find_wait(*partition);
      SHIM_ASSERT(found != nullptr || partition->batches.empty());
      if (found == nullptr) continue;
      const Wait& wait = *found;
      SHIM_ASSERT(wait.listed_as_lingering == has(lingering_, partition.get()));
      SHIM_ASSERT(wait.listed_as_blocked == has(blocked_, partition.get()));
      SHIM_ASSERT(wait.listed_for_broker < 0 ||
                  has(ready_.at(wait.listed_for_broker).partitions, partition.get()));
      SHIM_ASSERT(partition->batches.empty() ||
                  wait.expiry_timer.due() <= partition->deadline_of(*partition->batches.front()));
    }
  }
  SHIM_ASSERT(topics_with_waits == waits_.size());
}

void Sender::resume_blocked() {
  for (Partition* partition : std::exchange(blocked_, {})) {
    wait_of(*partition).listed_as_blocked = false;
    schedule(*partition);
  }
}

Sender::ReadyList& Sender::ready_list(int32_t broker_id) {
  return ready_
      .try_emplace(broker_id, context_.timers, [this, broker_id] { send_ready(broker_id); })
      .first->second;
}

void Sender::send_ready(int32_t broker_id) {
  Link& link = *cluster_.find(broker_id);
  std::deque<Partition*>& ready = ready_list(broker_id).partitions;
  if (!link.is_up()) {
    // A connection is made only if some partition still has batches for this broker.
    std::erase_if(ready, [this, broker_id](Partition* partition) {
      Wait& wait = wait_of(*partition);
      if (wait.listed_for_broker != broker_id) return true;
      if (partition->leader == broker_id && !partition->batches.empty()) return false;
      wait.listed_for_broker = -1;
      return true;
    });
    if (!ready.empty()) link.demand();
    return;
  }
  const int16_t version = link.version_for(kProduce, session_.produce_version_max()).value_or(-1);
  while (!ready.empty() && link.has_room()) {
    std::vector<SentBatch> batches = collect_batches(link, ready, version);
    if (!batches.empty()) send(link, version, std::move(batches));
  }
}

// One batch from each ready partition, for as long as the request has room.
std::vector<SentBatch> Sender::collect_batches(Link& link, std::deque<Partition*>& ready,
                                               int16_t version) {
  std::vector<SentBatch> batches;
  size_t bytes = 0;
  for (size_t left = ready.size(); left > 0; left--) {
    Partition& partition = *ready.front();
    ready.pop_front();
    Wait& wait = wait_of(partition);
    if (wait.listed_for_broker != link.broker_id) continue;
    wait.listed_for_broker = -1;
    Batch* batch = partition.leader == link.broker_id ? next_to_send(partition, wait) : nullptr;
    if (batch == nullptr || !prepare(partition, *batch, version)) continue;

    bytes += partition.topic.name.size();
    if (!batches.empty()) {
      const size_t bytes_max = context_.settings.message_bytes_max;
      if (!can_share_request(partition.settings(), batches.front().partition->settings()) ||
          !make_fit(link, partition, bytes_max - std::min(bytes, bytes_max))) {
        wait.listed_for_broker = link.broker_id;
        ready.push_front(&partition);
        break;
      }
      batch = partition.unsent->get();
    }
    bytes += kBatchHeaderBytes + batch->wire_records().size();
    sequencer_.number(partition, *batch);
    if (!context_.journal->may_send(partition, *batch)) {
      block(partition);
      continue;
    }
    batch->state = Batch::State::InFlight;
    batch->attempts++;
    batch->outcome.broker_id = partition.in_flight_to = link.broker_id;
    partition.requests_in_flight++;
    ++partition.unsent;
    batches.emplace_back(partition, *batch->position);
  }
  return batches;
}

// Whether the partition's next batch is no larger than `room`, or has been cut to that size. With
// few requests in flight and slow replies, unused room in a request lowers throughput.
bool Sender::make_fit(const Link& link, Partition& partition, size_t room) {
  Batch& batch = **partition.unsent;
  if (kBatchHeaderBytes + batch.wire_records().size() <= room) return true;
  const Settings& settings = context_.settings;
  const auto round_trip = static_cast<uint64_t>(link.last_wait_for(kProduce));
  const bool is_slow = uint64_t{settings.requests_in_flight_max} * settings.message_bytes_max <
                       round_trip * kSlowBytesPerMicrosecond;
  return is_slow && room >= settings.message_bytes_max / kRequestPartsMax && batch.attempts == 0 &&
         !batch.has_sequence() && !batch.inherited && partition.settings().codec == Codec::None &&
         context_.pool.has_headroom() && queues_.cut(partition, batch, room);
}

// An open batch is sealed only now, so that it keeps filling while the connection is busy.
bool Sender::prepare(Partition& partition, Batch& batch, int16_t version) {
  if (version < 0) {
    queues_.fail(partition, batch, Code::LocalUnsupportedFeature);
    wait_of(partition).send_timer.set(context_.now);
    return false;
  }
  if (batch.state == Batch::State::Open) queues_.seal(partition);
  if (batch.state != Batch::State::Ready) return false;
  if (batch.header.codec == Codec::Zstd && version < kZstdProduceVersionMin) drop_zstd(batch);
  return true;
}

// An earlier attempt's request may still be reading the compressed bytes, so their memory stays.
void Sender::drop_zstd(Batch& batch) {
  batch.compressed.clear();
  batch.header.codec = Codec::None;
  if (std::exchange(zstd_dropped_, true)) return;
  context_.log(
      kLogWarning, "COMPRESSION",
      "A broker is too old for zstd, which needs Kafka 2.1, so its batches go uncompressed");
}

void Sender::send(Link& link, int16_t version, std::vector<SentBatch> batches) {
  const auto sent = std::make_shared<const SentBatches>(std::move(batches));
  const RequestHeader header = link.next_header(kProduce, version);
  const bool expects_reply = sent->all().front().partition->settings().acks != 0;
  int64_t messages = 0;
  for (const SentBatch& one : sent->all()) {
    one.batch->expects_reply = expects_reply;
    messages += record_send(context_, link, one);
  }
  link.send(sent->encode(header, context_.settings.transactional_id),
            {header, reply_timeout(link, *sent), expects_reply,
             [this, &link, sent](Code failure, Reader* body) {
               return handle_reply(link, *sent, failure, body);
             },
             messages});
  for (const SentBatch& one : sent->all()) {
    if (one.partition->unsent != one.partition->batches.end()) schedule(*one.partition);
  }
}

// A dead connection must be noticed while its records still have time for another attempt.
Micros Sender::reply_timeout(const Link& link, const SentBatches& sent) const {
  Instant deadline = kNever;
  Micros lifetime = kNever;
  for (const SentBatch& one : sent.all()) {
    const Instant expires_at = one.partition->deadline_of(*one.batch);
    deadline = std::min(deadline, expires_at);
    lifetime = std::min(lifetime, expires_at - one.batch->last_enqueued_at);
  }
  const Micros least = std::min(kReplyGrace, link.reply_timeout_for(kProduce, lifetime));
  const Micros broker_timeout =
      sent.all().front().partition->settings().request_timeout_ms * kMillisecond;
  return std::min({context_.settings.socket_timeout, broker_timeout + kReplyGrace,
                   std::max(deadline / 2 - context_.now / 2, least)});
}

bool Sender::handle_reply(Link& link, const SentBatches& sent, Code failure, Reader* body) {
  ProduceResponse reply;
  std::vector<const ProduceResult*> results;
  if (body != nullptr) {
    (*body)(reply);
    if (body->ok()) results = sent.match(reply, topics_);
    if (results.empty()) return false;
    link.throttle(reply.throttle_ms);
  }
  if (failure != Code::NoError) session_.reply_lost();
  ProduceResult unanswered;
  unanswered.error = failure;
  for (size_t i = 0; i < sent.all().size(); i++) {
    const SentBatch& one = sent.all()[i];
    SHIM_ASSERT(one.partition->requests_in_flight > 0);
    one.partition->requests_in_flight--;
    results_.handle(*one.partition, *one.batch, results.empty() ? unanswered : *results[i]);
  }
  // This comes after the results, as learning a new address can close the link. That fails the
  // link's later requests, whose results must not be handled first.
  for (const auto& broker : reply.hinted_brokers.value_or(std::vector<BrokerEndpoint>{})) {
    cluster_.learn(broker);
  }
  for (const SentBatch& one : sent.all()) schedule(*one.partition);
  return true;
}

}  // namespace shim
