// What a timeout says of its cause.
#include "simulator/fixture.h"

namespace shim::sim {
namespace {

using enum Code;

class Timeouts : public Simulated {
 protected:
  Timeouts() { topic_settings_.message_timeout = 3 * kSecond; }

  void refuse_for_good(const Api& api, Code error) {
    for (int i = 0; i < 100; i++) fault(api, {error});
  }

  static void expect_words(const std::string& text, const std::string& words) {
    EXPECT_NE(text.find(words), std::string::npos) << text;
  }

  void expect_cause(const std::string& words, const Ledger::Draft& draft = {0}) {
    const Ledger::Entry entry = deliver(draft);
    EXPECT_EQ(entry.error, LocalMsgTimedOut);
    expect_words(entry.detail, words);
  }
};

TEST_F(Timeouts, NameTheBootstrapFailure) {
  start();
  network().set_up(1, false);
  expect_cause("127.0.0.1:9092/bootstrap: Disconnected");
}

TEST_F(Timeouts, NameTheLeadersFailureAndNoOtherBrokers) {
  start(3);
  deliver();
  network().set_up(2, false);
  network().set_up(3, false);
  produce(1, {2});
  expect_cause("127.0.0.1:9093/2: Disconnected", {1});
  expect_words(ledger()[1].detail, "127.0.0.1:9094/3");
}

TEST_F(Timeouts, NameTheRefusalAlsoForTheBatchesBehindIt) {
  settings_.batch_records_max = 1;
  start();
  refuse_for_good(kProduce, NotEnoughReplicas);
  produce();
  world_->run_for(kSecond);
  expect_cause(code_text(NotEnoughReplicas));
  expect_words(ledger()[0].detail, code_text(NotEnoughReplicas));
}

TEST_F(Timeouts, ForgetATroubleThatHasPassed) {
  topic_settings_.message_timeout = 500 * kMillisecond;
  start();
  fault(kProduce, {LocalTransport});
  fault(kProduce, {NotEnoughReplicas});
  EXPECT_EQ(deliver().detail, "");
  fault(kProduce, {NoError, 900});
  expect_cause("/1: No reply yet");
}

TEST_F(Timeouts, NameAMissingTopic) {
  start();
  cluster().topics().remove("t");
  expect_cause("does not know the topic");
}

TEST_F(Timeouts, NameAMissingLeaderOrAPause) {
  start(2);
  cluster().topics().set_leader("t", 0, -1);
  expect_cause("has no leader");
  producer().set_paused("t", 1, true);
  expect_cause("is paused", {1});
}

TEST_F(Timeouts, NameAMissingProducerId) {
  settings_ = samples::idempotent_settings();
  start();
  refuse_for_good(kInitProducerId, CoordinatorLoadInProgress);
  expect_cause("No producer id yet: " + code_text(CoordinatorLoadInProgress));
}

TEST_F(Timeouts, NameTheCoordinatorsAnswer) {
  settings_ = samples::idempotent_settings();
  settings_.transactional_id = "txn";
  start();
  refuse_for_good(kFindCoordinator, CoordinatorNotAvailable);
  try_call(TransactionCall::Init);
  world_->run_for(3 * kSecond);
  expect_words(producer().timeout_causes().of_transactional_call(),
               "FindCoordinator failed: " + code_text(CoordinatorNotAvailable));
}

}  // namespace
}  // namespace shim::sim
