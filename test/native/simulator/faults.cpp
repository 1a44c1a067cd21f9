#include "simulator/faults.h"

#include "support/allocation_faults.h"

namespace shim::sim {

using enum Code;

Faults::Faults(World& world, const Scenario& scenario, uint64_t seed)
    : world_(world), scenario_(scenario), dice_(seed), heals_at_(world.now() + scenario.duration) {
  std::vector<Kind> kinds{
      &Faults::refuse_produce,  &Faults::refuse_produce,      &Faults::fail_produce_after_append,
      &Faults::refuse_metadata, &Faults::cut_connection,      &Faults::delay_requests,
      &Faults::lose_replies,    &Faults::garble_reply,        &Faults::restart_broker,
      &Faults::freeze_broker,   &Faults::move_leader,         &Faults::move_leader,
      &Faults::throttle,        &Faults::make_metadata_stale, &Faults::add_partition};
  const auto add = [&kinds](bool wanted, std::initializer_list<Kind> more) {
    if (wanted) kinds.insert(kinds.end(), more);
  };
  add(scenario.mode != Scenario::Mode::Plain, {&Faults::refuse_coordinator_request});
  add(scenario.transactional(),
      {&Faults::refuse_coordinator_request, &Faults::fail_coordinator_request_after_effect,
       &Faults::fail_coordinator_request_after_effect, &Faults::move_coordinator});
  add(!scenario.forgiving, {&Faults::reject_produce, &Faults::reject_produce, &Faults::reject_topic,
                            &Faults::lower_batch_limit, &Faults::forget_producers, &Faults::purge,
                            &Faults::compact_topic});
  add(!scenario.forgiving,
      {scenario.transactional() ? &Faults::reject_coordinator_request : &Faults::recreate_topic});
  add(scenario.deadly, {scenario.transactional() ? &Faults::start_rival : &Faults::deny_producer});

  // A run that has only some kinds meets each of them more often, and in longer series.
  std::vector<Kind> chosen{&Faults::refuse_produce};
  if (scenario.late_requests) chosen.push_back(&Faults::strand_request);
  if (scenario.memory_fails) chosen.push_back(&Faults::fail_allocations);
  const auto rarity = static_cast<uint32_t>(dice_.between(1, 5));
  for (const Kind kind : kinds) {
    if (dice_.one_in(rarity)) chosen.push_back(kind);
  }
  for (int32_t count = dice_.between(3, 40); count > 0; count--) {
    const Kind kind = chosen.at(static_cast<size_t>(dice_.between(0, std::ssize(chosen) - 1)));
    world.timeline.after(dice_.between(0, scenario.duration), [this, kind] { (this->*kind)(); });
  }
  world.timeline.at(heals_at_, [this] { heal(); });
  world.network.on_reply = [this](const RequestHeader& /*header*/, Network::Packet& reply) {
    if (replies_to_garble_ == 0) return;
    replies_to_garble_--;
    if (dice_.one_in(2)) {
      reply.resize(static_cast<size_t>(dice_.between(0, std::ssize(reply) - 1)));
    } else {
      reply[1] ^= 1;  // The correlation id.
    }
  };
}

// Dead connections stay dead: the producer has to notice them.
void Faults::heal() {
  world_.trace("HEAL");
  world_.cluster.clear_all_faults();
  world_.cluster.settings() = {};
  replies_to_garble_ = 0;
  samples::allocation_faults() = {};
}

void Faults::fail_allocations() {
  if (samples::allocation_faults().failures > 0) return;
  note("allocations will fail");
  samples::allocation_faults() = {dice_.span(400), dice_.pick({1, 1, 2, 10})};
}

void Faults::note(const std::string& what) {
  injected_++;
  world_.trace("FAULT " + what);
}

void Faults::later(std::function<void()> undo) {
  world_.timeline.at(std::min(world_.now() + dice_.span(8 * kSecond), heals_at_), std::move(undo));
}

const Scenario::TopicPlan& Faults::any_topic() {
  return scenario_.topics.at(
      static_cast<size_t>(dice_.between(0, std::ssize(scenario_.topics) - 1)));
}

const Api& Faults::any_coordinator_api() {
  return *dice_.pick({&kFindCoordinator, &kInitProducerId, &kAddPartitionsToTxn, &kAddOffsetsToTxn,
                      &kTxnOffsetCommit, &kEndTxn, &kEndTxn});
}

void Faults::push(const Api& api, Code error, bool after_effect) {
  note(std::string(api.name) + " will get " + code_name(error) +
       (after_effect ? " after taking effect" : ""));
  const auto delay_ms = static_cast<int32_t>(dice_.one_in(3) ? dice_.span(2000) : 0);
  for (int count = dice_.pick({1, 1, 1, 2, 4}); count > 0; count--) {
    world_.cluster.push_fault(mock::kAllBrokers, api.key, {error, delay_ms, after_effect});
    world_.site->corruptions += error == InvalidMsg ? 1 : 0;
  }
}

bool Faults::numbers_every_batch() const {
  return scenario_.mode != Scenario::Mode::Plain && scenario_.obstacle == Scenario::Obstacle::None;
}

void Faults::refuse_produce() {
  push(kProduce,
       dice_.pick({NoError,
                   LocalTransport,
                   RequestTimedOut,
                   InvalidMsg,
                   NotEnoughReplicas,
                   CoordinatorLoadInProgress,
                   CoordinatorNotAvailable,
                   NotCoordinator,
                   ConcurrentTransactions,
                   UnknownLeaderEpoch,
                   ThrottlingQuotaExceeded,
                   KafkaStorageError,
                   NetworkException,
                   UnknownTopicOrPart,
                   LeaderNotAvailable,
                   NotLeaderForPartition,
                   ReplicaNotAvailable,
                   FencedLeaderEpoch,
                   UnknownTopicId,
                   BrokerNotAvailable}),
       false);
}

void Faults::fail_produce_after_append() {
  push(kProduce,
       dice_.pick({LocalTransport, RequestTimedOut, NotEnoughReplicasAfterAppend,
                   NotLeaderForPartition,
                   numbers_every_batch() ? DuplicateSequenceNumber : LocalTransport,
                   scenario_.forgiving ? LocalTransport : Unknown}),
       true);
}

void Faults::refuse_metadata() {
  if (dice_.one_in(4)) return push(kApiVersions, dice_.pick({LocalTransport, Unknown}), false);
  push(kMetadata,
       dice_.pick({LocalTransport, UnknownTopicOrPart, LeaderNotAvailable, RebootstrapRequired}),
       false);
}

void Faults::refuse_coordinator_request() {
  const Api& api = scenario_.transactional() ? any_coordinator_api() : kInitProducerId;
  push(api,
       dice_.pick({LocalTransport, NotCoordinator, CoordinatorNotAvailable, RequestTimedOut,
                   CoordinatorLoadInProgress, ConcurrentTransactions}),
       false);
}

void Faults::fail_coordinator_request_after_effect() {
  const Api& api = any_coordinator_api();
  push(api,
       dice_.pick(
           {LocalTransport, RequestTimedOut, Unknown, NotCoordinator, CoordinatorNotAvailable}),
       true);
}

void Faults::cut_connection() {
  const int32_t broker = any_broker();
  note("connections to " + std::to_string(broker) + " are cut");
  world_.network.cut(broker);
}

void Faults::delay_requests() {
  const int32_t broker = any_broker();
  note("requests to " + std::to_string(broker) + " are held up");
  world_.network.delay_requests(broker, dice_.span(20 * kSecond));
  // They then arrive after the producer has gone on without them.
  if (dice_.one_in(2)) later([this, broker] { world_.network.cut(broker); });
}

void Faults::strand_request() {
  const Api& api = scenario_.transactional() && !dice_.one_in(3) ? any_coordinator_api() : kProduce;
  note(std::string(api.name) + " will arrive late");
  world_.network.strand(api, dice_.between(0, scenario_.duration / 2));
}

void Faults::lose_replies() {
  const int32_t broker = any_broker();
  note("replies from " + std::to_string(broker) + " are lost");
  world_.network.lose_replies(broker);
}

void Faults::garble_reply() {
  note("the next reply is garbled");
  replies_to_garble_++;
}

void Faults::restart_broker() {
  const int32_t broker = any_broker();
  note("broker " + std::to_string(broker) + " restarts");
  world_.network.set_up(broker, false);
  later([this, broker] { world_.network.set_up(broker, true); });
}

void Faults::freeze_broker() {
  const int32_t broker = any_broker();
  note("broker " + std::to_string(broker) + " freezes");
  world_.network.freeze(broker, dice_.span(10 * kSecond));
}

void Faults::move_leader() {
  const Scenario::TopicPlan& topic = any_topic();
  const int32_t index = dice_.between(0, topic.partition_count - 1);
  const auto elect = [this, &topic, index](int32_t leader) {
    note(topic.name + " [" + std::to_string(index) + "] moves to " + std::to_string(leader));
    world_.cluster.topics().set_leader(topic.name, index, leader);
  };
  if (!dice_.one_in(4)) return elect(any_broker());
  elect(-1);
  later([this, elect] { elect(any_broker()); });
}

void Faults::move_coordinator() {
  note("the coordinators move");
  world_.cluster.set_coordinator(kTransactionCoordinator, "txn", any_broker());
  world_.cluster.set_coordinator(kGroupCoordinator, "group", any_broker());
}

void Faults::make_metadata_stale() {
  const int32_t broker = any_broker();
  note("broker " + std::to_string(broker) + " goes stale");
  world_.cluster.set_stale(broker, true);
  later([this, broker] { world_.cluster.set_stale(broker, false); });
}

void Faults::throttle() {
  const int32_t broker = any_broker();
  note("broker " + std::to_string(broker) + " throttles");
  world_.cluster.set_throttle(broker, dice_.pick({5, 100, 1500}));
  later([this, broker] { world_.cluster.set_throttle(broker, 0); });
}

void Faults::add_partition() {
  const std::string& name = any_topic().name;
  note(name + " grows");
  world_.cluster.topics().add_partitions(name, 1);
}

void Faults::reject_produce() {
  push(kProduce,
       dice_.pick({InvalidRecord, MsgSizeTooLarge, OutOfOrderSequenceNumber, UnknownProducerId,
                   TopicAuthorizationFailed, Unknown, InvalidProducerEpoch,
                   scenario_.transactional() ? InvalidRecord : InvalidProducerIdMapping,
                   scenario_.transactional() ? TransactionAbortable : InvalidTimestamp}),
       false);
}

void Faults::reject_coordinator_request() {
  const Api& api = *dice_.pick({&kAddPartitionsToTxn, &kAddOffsetsToTxn, &kTxnOffsetCommit,
                                scenario_.deadly ? &kEndTxn : &kTxnOffsetCommit});
  push(api, dice_.pick({TransactionAbortable, GroupAuthorizationFailed, UnknownProducerId}), false);
}

void Faults::reject_topic() {
  const std::string& name = any_topic().name;
  note(name + " is rejected");
  world_.cluster.topics().set_error(name,
                                    dice_.pick({TopicAuthorizationFailed, UnknownTopicOrPart}));
  later([this, &name] { world_.cluster.topics().set_error(name, NoError); });
}

void Faults::compact_topic() {
  const std::string& name = any_topic().name;
  note(name + " needs keys");
  world_.cluster.topics().find(name)->is_compacted = true;
  later([this, &name] { world_.cluster.topics().find(name)->is_compacted = false; });
}

void Faults::lower_batch_limit() {
  note("the batch limit drops");
  world_.cluster.settings().batch_bytes_max = static_cast<size_t>(dice_.between(80, 400));
}

// State expires after a long silence. If it went sooner, no producer could avoid duplicates.
void Faults::forget_producers() {
  if (world_.ledger.unreported() > 0 || world_.network.requests_under_way()) return;
  note("the brokers forget their producers");
  world_.cluster.topics().forget_producers();
}

void Faults::recreate_topic() {
  const Scenario::TopicPlan& topic = any_topic();
  note(topic.name + " is created again");
  world_.recreate_topic(topic.name, topic.partition_count);
}

void Faults::purge() {
  const int32_t choice = dice_.between(1, 3);
  note("purge " + std::to_string(choice));
  world_.on_purge((choice & 1) != 0);
  samples::fallibly([&] { world_.call().purge((choice & 1) != 0, (choice & 2) != 0); });
}

void Faults::deny_producer() {
  push(kProduce, dice_.pick({ClusterAuthorizationFailed, ProducerFenced}), false);
}

void Faults::start_rival() {
  note("another producer takes the transactional id");
  while (world_.cluster.coordinator().init_producer({"txn", 1000}).error != NoError) {
  }
}

}  // namespace shim::sim
