// Connections that are idle, slow or dead, and clusters that change under the producer.
#include "producer/transactions/transactional_session.h"
#include "simulator/fixture.h"
#include "support/edit_replies.h"

namespace shim::sim {
namespace {

using enum Code;

class Recovery : public Simulated {
 protected:
  void hang_up(int32_t broker_id) {
    network().set_up(broker_id, false);
    network().set_up(broker_id, true);
  }

  int64_t errors() const {
    return std::ranges::count(notices_, Notice::Kind::Error, &Notice::kind);
  }

  void keep_only_broker_1() {
    edit_replies<MetadataRequest>(network(),
                                  [](MetadataResponse& reply) { reply.brokers.resize(1); });
  }
};

TEST_F(Recovery, ABrokerThatEndsAnIdleConnectionCausesNoError) {
  start();
  keep_only_broker_1();
  for (const bool in_good_order : {true, false}) {
    deliver();
    in_good_order ? hang_up(1) : network().cut(1);
    world_->run_for(10 * kSecond);
  }
  EXPECT_TRUE(deliver().delivered());
  EXPECT_TRUE(notices_.empty());
}

TEST_F(Recovery, HangingUpOnARequestIsAnError) {
  start();
  fault(kProduce, {LocalTransport});
  deliver();
  EXPECT_EQ(errors(), 1);
}

TEST_F(Recovery, WithoutAcksHangingUpIsAnErrorOnlyJustAfterARequest) {
  topic_settings_.acks = 0;
  start();
  deliver();
  world_->run_for(10 * kSecond);
  hang_up(1);
  world_->run_for(10 * kSecond);
  EXPECT_EQ(errors(), 0);
  deliver();
  world_->run_for(10 * kMillisecond);
  hang_up(1);
  world_->run_for(10 * kSecond);
  EXPECT_EQ(errors(), 1);
}

TEST_F(Recovery, SlowRepliesOpenNoConnectionAndPromptNoStreamOfQuestions) {
  start();
  keep_only_broker_1();
  deliver();
  const int64_t connections = network().connections_tried();
  for (const int32_t rtt_ms : {1300, 4000, 9000}) {
    cluster().set_rtt(1, rtt_ms);
    for (int i = 0; i < 3; i++) EXPECT_TRUE(deliver().delivered());
    const int64_t questions = requests(kMetadata);
    for (int i = 0; i < 5; i++) EXPECT_TRUE(deliver().delivered());
    EXPECT_EQ(requests(kMetadata), questions);
  }
  EXPECT_EQ(network().connections_tried(), connections);
  EXPECT_TRUE(notices_.empty());
}

TEST_F(Recovery, ALongSilenceFromEveryBrokerLeadsToTheBootstrapList) {
  start();
  keep_only_broker_1();
  deliver();
  network().lose_replies(1);
  const Instant updated_at = producer().metadata().updated_at();
  refresh_metadata();
  world_->run_for(7 * kSecond);
  EXPECT_GT(producer().metadata().updated_at(), updated_at);
}

class ShortLivedMessages : public Recovery {
 protected:
  ShortLivedMessages() {
    topic_settings_.message_timeout = 3 * kSecond;
    start();
    keep_only_broker_1();
    deliver();
  }
};

TEST_F(ShortLivedMessages, OutliveEachSilentlyDroppedConnection) {
  for (int drops = 0; drops < 3; drops++) {
    network().lose_replies(1);
    EXPECT_TRUE(deliver().delivered());
  }
}

TEST_F(ShortLivedMessages, DoNotWaitBehindAnUnansweredQuestion) {
  world_->run_for(kSecond);
  network().lose_replies(1);
  refresh_metadata();
  world_->run_for(100 * kMillisecond);
  EXPECT_TRUE(deliver().delivered());
}

TEST_F(ShortLivedMessages, LearnOfANewTopicDespiteADroppedConnection) {
  cluster().topics().create("new", 1);
  network().lose_replies(1);
  topic_ = &producer().open_topic("new", topic_settings_);
  EXPECT_TRUE(deliver().delivered());
}

TEST_F(ShortLivedMessages, GetThroughToABrokerThatTakesNearlyAllTheirTime) {
  for (int i = 0; i < 10; i++) fault(kProduce, {NoError, 2500});
  deliver();
  world_->run_for(10 * kSecond);
  const int64_t connections = network().connections_tried();
  for (int i = 0; i < 5; i++) EXPECT_TRUE(deliver().delivered());
  EXPECT_EQ(network().connections_tried(), connections);
}

TEST_F(Recovery, ATransactionOutlivesADroppedConnectionToItsCoordinator) {
  settings_ = samples::idempotent_settings();
  settings_.transactional_id = "txn";
  start();
  cluster().set_coordinator(kTransactionCoordinator, "txn", 3);
  await(TransactionCall::Init);
  await(TransactionCall::Begin);
  deliver();
  network().lose_replies(3);
  TransactionCalls::Answer answer;
  world_->run_until([&] { return (answer = try_call(TransactionCall::Commit)).has_value(); },
                    45 * kSecond);
  EXPECT_TRUE(answer && !answer->failure);
}

TEST_F(Recovery, ARefusedPartitionPromptsARefreshAtABoundedRate) {
  start();
  deliver();
  const int64_t questions = requests(kMetadata);
  for (int i = 0; i < 10'000; i++) {
    ASSERT_EQ(try_produce({1}), LocalUnknownPartition);
    world_->run_for(kMillisecond);
  }
  EXPECT_LT(requests(kMetadata) - questions, 20);
  world_->run_for(10 * kSecond);

  cluster().topics().add_partitions("t", 1);
  EXPECT_EQ(try_produce({1}), LocalUnknownPartition);
  world_->run_for(10 * kMillisecond);
  EXPECT_TRUE(deliver({1}).delivered());
}

TEST_F(Recovery, AfterRebootstrapRequiredNothingGoesToTheOldBrokers) {
  start(3);
  for (const int32_t partition : {0, 1, 2}) deliver({partition});
  fault(kMetadata, {RebootstrapRequired});
  for (int i = 0; i < 3; i++) fault(kMetadata, {NoError, 900});
  refresh_metadata();
  ASSERT_TRUE(world_->run_until([this] { return network().connections_open() == 0; }, kSecond));

  const size_t batches = sent_.size();
  for (const int32_t partition : {0, 1, 2}) produce(1, {partition});
  world_->run_for(800 * kMillisecond);
  EXPECT_EQ(sent_.size(), batches);
  EXPECT_EQ(network().connections_open(), 1U);
  EXPECT_TRUE(flush());
  EXPECT_TRUE(notices_.empty());
}

TEST_F(Recovery, WithoutTheStrategyRebootstrapRequiredClosesNothing) {
  settings_.rebootstrap = false;
  start();
  deliver();
  const int64_t connections = network().connections_tried();
  fault(kMetadata, {RebootstrapRequired});
  refresh_metadata();
  world_->run_for(kSecond);
  EXPECT_TRUE(deliver().delivered());
  EXPECT_EQ(network().connections_tried(), connections);
}

TEST_F(Recovery, AnotherClusterIsLoggedAndNeverSeesTheOldProducerId) {
  settings_ = samples::idempotent_settings();
  settings_.batch_records_max = 1;
  start();
  deliver();
  network().lose_replies(1);
  produce();
  world_->run_for(10 * kMillisecond);
  const size_t batches = sent_.size();

  const HandleId log_reader = producer().open_handle(UINT32_MAX, [] {}).value();
  ledger().connect(producer(), log_reader);
  cluster().settings().cluster_id = "other";
  for (const int32_t id : {1, 2, 3}) network().set_up(id, false);
  network().cut(1);
  world_->run_for(10 * kMillisecond);
  produce();
  for (const int32_t id : {2, 3}) network().set_up(id, true);
  cluster().topics().set_leader("t", 0, 2);
  world_->settle();

  ledger().serve(producer(), log_reader);
  EXPECT_TRUE(was_told(R"(from "mock-cluster" to "other")"));
  EXPECT_EQ(ledger()[1].error, InconsistentClusterId);
  EXPECT_EQ(ledger()[1].persisted, Persisted::Possibly);
  EXPECT_TRUE(ledger()[2].delivered());
  ASSERT_EQ(sent_.size(), batches + 1);
  EXPECT_NE(sent_.back().producer.id, sent_.front().producer.id);
}

}  // namespace
}  // namespace shim::sim
