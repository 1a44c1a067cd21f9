// `enable.idempotence=auto`: batches are numbered where that is possible, and never fail for it.
#include "simulator/fixture.h"
#include "support/edit_replies.h"

namespace shim::sim {
namespace {

using enum Code;

class AutomaticIdempotence : public Simulated {
 protected:
  AutomaticIdempotence() {
    settings_.idempotence = Idempotence::Auto;
    settings_.batch_records_max = 1;
    settings_.print_logs = true;
  }

  void start_and_listen() {
    start();
    world_->on_print = [this](const Print& line) {
      if (line.level <= kLogWarning && line.facility == "IDEMPOTENCE")
        warnings_.push_back(line.text);
    };
  }

  // One refusal in the middle of a run reorders messages, unless they go one at a time.
  void expect_fallback_in_order() {
    deliver();
    fault(kProduce, {NoError});
    fault(kProduce, {NotEnoughReplicas});
    produce(10);
    EXPECT_TRUE(flush());
    EXPECT_FALSE(sent_.back().producer.valid());
    EXPECT_EQ(warnings_.size(), 1U);
    EXPECT_FALSE(fatal());
  }

  std::vector<std::string> warnings_;
};

TEST_F(AutomaticIdempotence, AnIdIsAskedForOnlyOnceThereIsAMessage) {
  start();
  world_->run_for(60 * kSecond);
  EXPECT_EQ(requests(kInitProducerId), 0);
  EXPECT_TRUE(deliver().delivered());
  EXPECT_EQ(requests(kInitProducerId), 1);
  EXPECT_TRUE(sent_.back().producer.valid());
}

TEST_F(AutomaticIdempotence, TheIdDoesNotWaitForTheTopicsMetadata) {
  start();
  fault(kMetadata, {LeaderNotAvailable});
  fault(kMetadata, {LeaderNotAvailable});
  produce();
  world_->run_for(50 * kMillisecond);
  EXPECT_EQ(requests(kInitProducerId), 1);
  EXPECT_EQ(requests(kProduce), 0);
}

TEST_F(AutomaticIdempotence, ATopicWithWeakerAcksNeedsNoId) {
  topic_settings_.acks = 1;
  start_and_listen();
  EXPECT_TRUE(deliver().delivered());
  EXPECT_EQ(requests(kInitProducerId), 0);
  EXPECT_TRUE(warnings_.empty());
}

TEST_F(AutomaticIdempotence, FallsBackWhereIdsAreNotOffered) {
  start_and_listen();
  cluster().set_api_versions(kInitProducerId.key, -1, -1);
  expect_fallback_in_order();
}

TEST_F(AutomaticIdempotence, FallsBackWhereIdsAreNotAuthorized) {
  start_and_listen();
  cluster().settings().allows_idempotence = false;
  expect_fallback_in_order();
  EXPECT_EQ(requests(kInitProducerId), 1);
}

TEST_F(AutomaticIdempotence, FallsBackWhenTheAuthorizationIsWithdrawn) {
  start_and_listen();
  deliver();
  cluster().settings().allows_idempotence = false;
  expect_fallback_in_order();
}

TEST_F(AutomaticIdempotence, FallsBackForATopicInAnOldFormat) {
  start_and_listen();
  cluster().topics().find("t")->has_old_format = true;
  expect_fallback_in_order();
}

TEST_F(AutomaticIdempotence, FallsBackBeforeAMessageExpiresForWantOfAnId) {
  topic_settings_.message_timeout = 10 * kSecond;
  start_and_listen();
  for (int i = 0; i < 100; i++) fault(kInitProducerId, {CoordinatorNotAvailable});
  expect_fallback_in_order();
}

TEST_F(AutomaticIdempotence, NumbersAgainOnceTheClusterAllowsIt) {
  start();
  cluster().settings().allows_idempotence = false;
  deliver();
  cluster().settings().allows_idempotence = true;
  world_->run_for(301 * kSecond);
  deliver();
  deliver();
  EXPECT_TRUE(sent_.back().producer.valid());
}

TEST_F(AutomaticIdempotence, NoErrorAboutIdsOrSequencesFailsAMessage) {
  settings_.retries_max = 1;
  start();
  for (const Code code : {OutOfOrderSequenceNumber, UnknownProducerId, InvalidProducerIdMapping,
                          InvalidProducerEpoch, ProducerFenced}) {
    for (int i = 0; i < 3; i++) fault(kProduce, {code});
    produce(3);
    EXPECT_TRUE(flush()) << code_name(code);
    EXPECT_TRUE(sent_.back().producer.valid());
  }
}

TEST_F(AutomaticIdempotence, ABatchThatTheBrokerCannotRecogniseIsSentAgainWithAWarning) {
  may_repeat_ = true;
  start_and_listen();
  fault(kProduce, {RequestTimedOut, 0, true});
  fault(kProduce, {InvalidProducerIdMapping});
  EXPECT_TRUE(deliver().delivered());
  ASSERT_EQ(warnings_.size(), 1U);
  EXPECT_TRUE(warnings_[0].starts_with("1 message(s) may repeat in t [0]"));
}

class EitherIdempotence : public Simulated, public testing::WithParamInterface<Idempotence> {
 protected:
  EitherIdempotence() {
    settings_.idempotence = GetParam();
    settings_.batch_records_max = 1;
    settings_.unix_seconds = [this] {
      return Ledger::kFirstTimestampMs / 1000 + age_hours_ * 3600;
    };
    start();
    deliver();
  }

  // Five batches are sent, of which the first `stored` reach the log, and no reply comes.
  void restart_with_five_in_flight(int stored) {
    network().lose_replies(1);
    produce(stored);
    world_->run_for(50 * kMillisecond);
    network().delay_requests(1, 10 * kSecond);
    produce(5 - stored);
    world_->run_for(50 * kMillisecond);
    network().set_up(1, false);
    network().cut(1);
    network().set_up(1, true);
  }

  void forget_producers() {
    age_hours_ = 24;
    cluster().topics().forget_producers();
  }

  bool is_stored(size_t id) {
    const auto stored = world_->logs()[0].records->read(mock::Isolation::ReadUncommitted);
    return std::ranges::any_of(stored,
                               [&](const auto& record) { return ledger().identify(record) == id; });
  }

  int64_t age_hours_ = 1;  // Of the messages' timestamps.
};

TEST_P(EitherIdempotence, AnUnknownIdTakesANewOne) {
  fault(kProduce, {InvalidProducerIdMapping});
  EXPECT_TRUE(deliver().delivered());
  EXPECT_NE(sent_.back().producer.id, sent_.front().producer.id);
}

TEST_P(EitherIdempotence, BatchesThatARestartedBrokerForgotAreReportedWhereTheyAre) {
  for (int stored = 0; stored <= 5; stored++) {
    restart_with_five_in_flight(stored);
    ASSERT_TRUE(flush()) << stored;
    deliver();
  }
  for (size_t id = 0; id < ledger().size(); id++) EXPECT_EQ(ledger()[id].offset, id);
}

// The broker then takes any sequence, so its acknowledgement says nothing about earlier batches.
TEST_P(EitherIdempotence, ALaterBatchProvesNothingOnceTheBrokerHasForgottenTheId) {
  restart_with_five_in_flight(0);
  forget_producers();
  fault(kProduce, {OutOfOrderSequenceNumber});
  world_->settle();
  checked_ = false;
  ledger().check(world_->logs(), Promises{.no_duplicates = true});
}

// The broker has forgotten the id, and another producer's record sits where the first batch would.
TEST_P(EitherIdempotence, AnOffsetThatFitsProvesNothingAloneForOldMessages) {
  fault(kProduce, {RequestTimedOut});
  forget_producers();
  edit_replies<ProduceRequest>(network(), [](ProduceResponse& reply) {
    ProduceResult& result = reply.topics[0].partitions[0];
    if (result.error == NoError) result.base_offset++;
  });
  produce(2);
  ASSERT_TRUE(world_->settle());
  checked_ = false;
  EXPECT_EQ(ledger()[1].delivered(), is_stored(1));
}

// The same, but the second batch's reply is lost, so the broker refuses the first batch's retry.
TEST_P(EitherIdempotence, NorDoesAnOffsetThatFitsWithARefusal) {
  fault(kProduce, {RequestTimedOut});
  fault(kProduce, {RequestTimedOut, 0, true});
  forget_producers();
  edit_replies<ProduceRequest>(network(), [](ProduceResponse& reply) {
    ProduceResult& result = reply.topics[0].partitions[0];
    if (result.error == NoError) result.base_offset++;
  });
  produce(2);
  ASSERT_TRUE(world_->settle());
  checked_ = false;
  EXPECT_EQ(ledger()[1].delivered(), is_stored(1));
}

TEST_P(EitherIdempotence, OldMessagesGoOneBatchAtATimeAndSoSurviveARestart) {
  age_hours_ = 13;
  deliver();
  sent_.clear();
  restart_with_five_in_flight(5);
  EXPECT_EQ(sent_.size(), 1U);
  EXPECT_TRUE(flush());
}

INSTANTIATE_TEST_SUITE_P(Modes, EitherIdempotence,
                         testing::Values(Idempotence::Auto, Idempotence::On));

TEST_F(AutomaticIdempotence, BeginsWhenATopicInUseIsOpenedWithStrongerAcks) {
  topic_settings_.acks = 1;
  start();
  deliver();
  produce(3);
  world_->run_for(kMillisecond);
  TopicSettings stronger = topic_settings_;
  stronger.acks = -1;
  EXPECT_EQ(producer().open_topic("t", stronger).settings.acks, -1);
  EXPECT_EQ(producer().open_topic("t", topic_settings_).settings.acks, -1);
  produce(3);
  EXPECT_TRUE(flush());
  EXPECT_LT(sent_.front().base_sequence, 0);
  EXPECT_GE(sent_.back().base_sequence, 0);
}

}  // namespace
}  // namespace shim::sim
