// Queueing, batching, the cluster and the network, on the virtual clock.
#include "simulator/fixture.h"

namespace shim::sim {
namespace {

using enum Code;
using Queueing = Simulated;
using Routing = Simulated;
using Connections = Simulated;

TEST_F(Queueing, LingersUnlessExpedited) {
  settings_.linger = 500 * kMillisecond;
  start();
  const Ledger::Entry lingered = deliver();
  EXPECT_GE(lingered.settled_at - lingered.produced_at, settings_.linger);
  produce();
  producer().expedite();
  ASSERT_TRUE(flush());
  EXPECT_LT(ledger()[1].settled_at - ledger()[1].produced_at, 3 * kMillisecond);
}

TEST_F(Queueing, NoTimerDelaysTheFirstMessage) {
  settings_.linger = 0;
  start();
  const Ledger::Entry first = deliver();
  // Four round trips of 2 ms: connecting, versions, metadata and the message.
  EXPECT_LT(first.settled_at - first.produced_at, 9 * kMillisecond);
  EXPECT_EQ(network().connections_tried(), 1);
}

TEST_F(Queueing, OneRequestCarriesManyPartitions) {
  start(30);
  for (int32_t partition = 0; partition < 30; partition++) produce(10, {partition});
  ASSERT_TRUE(flush());
  EXPECT_EQ(sent_.size(), 30U);
  EXPECT_EQ(requests(kProduce), 3);
}

TEST_F(Queueing, BatchesThatAreDueAtAboutTheSameTimeShareARequest) {
  settings_.linger = 100 * kMillisecond;
  start(12);
  deliver();
  world_->run_for(kSecond);
  const auto before = requests(kProduce);
  // The first broker leads these.
  for (const auto& [partition, pause_ms] : {std::pair{0, 2}, {3, 2}, {6, 20}, {9, 70}}) {
    produce(1, {partition});
    world_->run_for(pause_ms * kMillisecond);
  }
  world_->pause(7 * kMillisecond);  // A real thread wakes after a deadline, never on it.
  world_->run_for(kSecond);
  EXPECT_EQ(requests(kProduce) - before, 2);
  for (size_t i = 1; i <= 4; i++)
    EXPECT_GE(ledger()[i].settled_at - ledger()[i].produced_at, 95 * kMillisecond);
}

TEST_F(Queueing, RefusesWhatCannotBeSent) {
  settings_.queue_messages_max = 2;
  settings_.message_bytes_max = 1000;
  start();
  EXPECT_EQ(deliver({7}).error, LocalUnknownPartition);
  EXPECT_EQ(try_produce({7}), LocalUnknownPartition);
  EXPECT_EQ(try_produce({0, 1000}), MsgSizeTooLarge);
  produce(2);
  EXPECT_EQ(try_produce(), LocalQueueFull);
  world_->settle();
  EXPECT_TRUE(deliver().delivered());
}

TEST_F(Queueing, PurgeSaysWhatMayHaveBeenStored) {
  start();
  deliver();
  fault(kProduce, {NoError, 1000});
  produce();
  world_->run_for(100 * kMillisecond);
  produce();
  producer().purge(true, true);
  world_->settle();
  EXPECT_EQ(ledger()[1].error, LocalPurgeInflight);
  EXPECT_EQ(ledger()[1].persisted, Persisted::Possibly);
  EXPECT_EQ(ledger()[2].error, LocalPurgeQueue);
  EXPECT_EQ(ledger()[2].persisted, Persisted::No);
}

TEST_F(Queueing, ARetryLimitEndsWithTheLastErrorAndTheWorstStatus) {
  settings_.retries_max = 1;
  start();
  fault(kProduce, {RequestTimedOut, 0, true});
  fault(kProduce, {NotLeaderForPartition});
  fault(kProduce, {NotEnoughReplicas});
  const Ledger::Entry entry = deliver();
  EXPECT_EQ(entry.error, NotEnoughReplicas);
  EXPECT_EQ(entry.persisted, Persisted::Possibly);
  EXPECT_EQ(requests(kProduce), 3);
}

TEST_F(Queueing, AClosedHandleHoldsNoRoomAndItsMessagesAreStillSent) {
  checked_ = false;
  start();
  const HandleId worker = world_->open_handle();
  produce(2, {.partition = 0, .sender = worker, .own_partitioner = true});
  producer().close_handle(worker);
  world_->run_for(kSecond);
  EXPECT_EQ(producer().context().handles.queued().messages, 0);
  EXPECT_EQ(cluster().topics().records("t", 0).size(), 2U);
}

TEST_F(Queueing, WithoutAcksNoReplyIsAwaited) {
  topic_settings_.acks = 0;
  start();
  const Ledger::Entry entry = deliver();
  EXPECT_TRUE(entry.delivered());
  EXPECT_EQ(entry.offset, kNoOffset);
  world_->run_for(120 * kSecond);
  EXPECT_EQ(cluster().topics().records("t", 0).size(), 1U);
  EXPECT_EQ(network().connections_tried(), 1);
}

TEST_F(Routing, FollowsALeaderHintWithoutBackoff) {
  start();
  deliver();
  cluster().topics().set_leader("t", 0, 2);
  fault(kMetadata, {NoError, 5000});
  const Ledger::Entry entry = deliver();
  EXPECT_TRUE(entry.delivered());
  EXPECT_LT(entry.settled_at - entry.produced_at, 20 * kMillisecond);
}

TEST_F(Routing, IgnoresAnOlderLeaderEpoch) {
  settings_.metadata_interval = 2 * kSecond;
  start();
  deliver();
  cluster().set_stale(2, true);
  cluster().topics().set_leader("t", 0, 2);
  deliver();
  cluster().set_stale(1, true);
  for (int i = 0; i < 10; i++) {
    world_->run_for(2 * kSecond);
    EXPECT_EQ(topic_->partitions[0]->leader, 2);
  }
}

TEST_F(Routing, WaitsForAMissingTopicThenRejectsIt) {
  start();
  cluster().topics().remove("t");
  const Ledger::Entry entry = deliver();
  EXPECT_EQ(entry.error, UnknownTopicOrPart);
  EXPECT_NEAR(entry.settled_at - entry.produced_at, 30 * kSecond, 50 * kMillisecond);
  EXPECT_EQ(try_produce(), LocalUnknownTopic);
  cluster().topics().create("t", 1);
  world_->run_for(2 * kSecond);
  EXPECT_TRUE(deliver().delivered());
}

TEST_F(Routing, FollowsATopicThatIsCreatedAgainWithFewerPartitions) {
  settings_ = samples::idempotent_settings();
  start(3);
  cluster().topics().set_leader("t", 0, 2);
  deliver();
  world_->recreate_topic("t", 1);
  EXPECT_EQ(deliver({2}).error, LocalUnknownPartition);
  EXPECT_EQ(deliver().offset, 0);
}

TEST_F(Routing, RecoversFromALeaderHintThatWasMeantForADeletedTopic) {
  start();
  deliver();
  const_cast<Metadata&>(producer().metadata()).set_leader(*topic_->partitions[0], 2, 7);
  EXPECT_TRUE(deliver().delivered());
}

TEST_F(Routing, WithoutTopicIdsOnlyALastingDropInPartitionsIsBelieved) {
  start(3);
  cluster().set_api_versions(kMetadata.key, 0, 9);
  deliver();
  world_->recreate_topic("t", 1);
  const Ledger::Entry entry = deliver({2});
  EXPECT_EQ(entry.error, LocalUnknownPartition);
  EXPECT_GE(entry.settled_at - entry.produced_at, settings_.topic_propagation_max);
  EXPECT_EQ(deliver().offset, 0);
}

TEST_F(Routing, LearnsOfAddedPartitions) {
  start();
  deliver();
  cluster().topics().add_partitions("t", 1);
  world_->run_for(settings_.metadata_interval + kSecond);
  EXPECT_TRUE(deliver({1}).delivered());
}

TEST_F(Routing, ASlowBrokerDelaysNoOther) {
  start(2);
  deliver();
  network().freeze(1, 20 * kSecond);
  produce(1, {0});
  produce(1, {1});
  ASSERT_TRUE(flush());
  EXPECT_LT(ledger()[2].settled_at - ledger()[2].produced_at, 20 * kMillisecond);
}

TEST_F(Connections, ReturnsToTheBootstrapListWhenEveryBrokerHasMoved) {
  start();
  deliver();
  for (const int32_t id : {1, 2, 3}) network().move(id, static_cast<uint16_t>(7000 + id));
  world_->run_for(5 * kSecond);
  EXPECT_TRUE(was_told("brokers are down"));
  network().move(3, Network::address_of(1).port);
  EXPECT_TRUE(deliver().delivered());
}

TEST_F(Connections, ADeadConnectionIsNoticedWithinTheDeadline) {
  topic_settings_.message_timeout = 20 * kSecond;
  start();
  deliver();
  network().lose_replies(1);
  EXPECT_TRUE(deliver().delivered());
  EXPECT_TRUE(was_told("Produce request timed out"));
}

TEST_F(Connections, BacksOffWhileEveryBrokerIsDown) {
  start();
  deliver();
  for (const int32_t id : {1, 2, 3}) network().set_up(id, false);
  world_->run_for(kSecond);
  const int64_t turns_before = world_->turns();
  const Ledger::Entry entry = deliver();
  EXPECT_EQ(entry.error, LocalMsgTimedOut);
  EXPECT_EQ(entry.persisted, Persisted::No);
  EXPECT_EQ(entry.settled_at - entry.produced_at, topic_settings_.message_timeout);
  EXPECT_LT(network().connections_tried(), 200);
  EXPECT_LT(world_->turns() - turns_before, 2000);
}

TEST_F(Connections, HoldsRequestsWhileThrottled) {
  start();
  cluster().set_throttle(1, 700);
  deliver();
  produce();
  world_->run_for(690 * kMillisecond);
  EXPECT_EQ(sent_.size(), 1U);
  EXPECT_TRUE(flush());
  EXPECT_EQ(notices_.at(0).kind, Notice::Kind::Throttle);
  EXPECT_EQ(notices_.at(0).number, 700);
}

TEST_F(Connections, ABadReplyDropsTheConnectionAndSaysWhy) {
  start();
  deliver();
  network().on_reply = [seen = 0](const RequestHeader& header, Network::Packet& reply) mutable {
    if (header.api != &kProduce) return;
    if (++seen == 1) reply.resize(reply.size() / 2);
    if (seen == 2) reply[0] ^= 1;
  };
  EXPECT_TRUE(deliver().delivered());
  EXPECT_TRUE(was_told("Truncated or malformed Produce reply"));
  EXPECT_TRUE(was_told("does not match the next request"));
}

TEST_F(Connections, AnIdleOneIsClosedWithoutAnError) {
  settings_.connection_idle_max = kSecond;
  start();
  deliver();
  world_->run_for(2 * kSecond);
  EXPECT_EQ(network().connections_open(), 0U);
  EXPECT_TRUE(deliver().delivered());
  EXPECT_TRUE(notices_.empty());
}

TEST(Partitioners, PlaceKeysAsOtherClientsDo) {
  using enum Partitioner;
  struct Vector {
    std::string_view key;
    std::array<int32_t, 3> partitions;
  };
  for (const Vector& one : {Vector{"", {0, 9, 3}}, Vector{"21", {4, 0, 0}},
                            Vector{"abc", {6, 3, 11}}, Vector{"1234", {7, 0, 3}},
                            Vector{"foobar", {5, 6, 0}}, Vector{"\xff\xfe\xfd", {1, 8, 9}}}) {
    const Field key{as_bytes(one.key).data(), static_cast<int32_t>(one.key.size())};
    const std::array placed{partition_for_key(Consistent, key, 12),
                            partition_for_key(Murmur2, key, 12), partition_for_key(Fnv1a, key, 12)};
    EXPECT_EQ(placed, one.partitions) << one.key;
  }
}

}  // namespace
}  // namespace shim::sim
