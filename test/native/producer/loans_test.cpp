// Values that stay in their senders' memory. The ledger spoils each as soon as its loan ends.
#include "simulator/fixture.h"

namespace shim::sim {
namespace {

class Loans : public Simulated {
 protected:
  static constexpr Ledger::Draft kLent{.partition = 0, .padding = 9000, .lent = true};

  void start_warm() {
    start();
    deliver();
  }
};

TEST_F(Loans, LastThroughARetryAndEndWithTheReport) {
  start_warm();
  fault(kProduce, {Code::NotEnoughReplicas});
  produce(3, kLent);
  world_->run_until([&] { return sent_.size() == 3; });
  EXPECT_EQ(ledger().loans_out(), 3);
  EXPECT_TRUE(flush());
  EXPECT_EQ(ledger().loans_out(), 0);
}

TEST_F(Loans, PassToTheHalvesOfABatch) {
  settings_ = samples::idempotent_settings();
  start_warm();
  fault(kProduce, {Code::MsgSizeTooLarge});
  for (int i = 0; i < 3; i++) {
    produce(1, kLent);
    produce(1, {0, 20'000});
  }
  world_->run_until([&] { return sent_.size() >= 3; });
  EXPECT_EQ(sent_.back().record_count, 3);
  EXPECT_EQ(ledger().loans_out(), 3);
  EXPECT_TRUE(flush());
}

TEST_F(Loans, AreNotTakenForAnUnknownTopicOrACodec) {
  start();
  produce(1, kLent);
  EXPECT_EQ(ledger().loans_out(), 0);

  topic_settings_.codec = Codec::Gzip;
  start_warm();
  produce(1, kLent);
  EXPECT_EQ(ledger().loans_out(), 0);
}

TEST_F(Loans, OutlastAPurgeWhileARequestHasThem) {
  start_warm();
  produce(1, kLent);
  producer().expedite();
  producer().handle_timeout();
  std::vector<Command> commands = producer().poll_commands();
  producer().purge(true, true);
  ledger().serve(producer(), kOwner);
  EXPECT_EQ(ledger()[1].error, Code::LocalPurgeInflight);
  EXPECT_EQ(ledger().loans_out(), 1);

  for (Command& command : commands) network().carry_out(std::move(command));
  EXPECT_EQ(ledger().loans_out(), 0);
  world_->run_for(kSecond);
  EXPECT_EQ(world_->logs().front().records->end_offset(mock::Isolation::ReadUncommitted), 2);
}

}  // namespace
}  // namespace shim::sim
