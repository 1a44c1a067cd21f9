// Failed allocations, the budget for batches, and the end of closed topics.
#include "simulator/fixture.h"
#include "support/allocation_faults.h"

namespace shim::sim {
namespace {

using enum Code;

class Memory : public Simulated {
 protected:
  size_t used_bytes() { return producer().context().pool.used_bytes(); }
  size_t topics_kept() { return producer().topics().all().size(); }

  void use_topic_once(const std::string& name, int32_t partition_count = 1) {
    if (cluster().topics().find(name) == nullptr) cluster().topics().create(name, partition_count);
    Topic& topic = producer().open_topic(name, topic_settings_);
    ASSERT_EQ(ledger().produce(world_->producer, topic, {0}), NoError);
    world_->call_keeping_lease().close_topic(topic.index);
  }

  void call(TransactionCall kind) { EXPECT_FALSE(await(kind).failure); }
};

TEST_F(Memory, WhicheverAllocationFailsEachAcceptedMessageGetsOneTrueReport) {
  settings_.idempotence = Idempotence::On;
  settings_.ring = {1, 1024, 4096};
  topic_settings_.codec = Codec::Gzip;
  int breakdowns = 0;
  int refusals = 0;
  for (int64_t successes = 0; samples::allocation_faults().failures == 0; successes++) {
    start(2);
    const HandleId second = world_->open_handle();
    fault(kProduce, {MsgSizeTooLarge});
    samples::allocation_faults() = {successes, 1 + successes % 3};
    for (int32_t i = 0; i < 40; i++) {
      const Code code = try_produce({i == 3 ? 7 : i % 3 - 1, 100, i % 9 == 0 ? second : kOwner});
      refusals += code == LocalCritSysResource ? 1 : 0;
      if (i == 10) world_->run_for(kSecond);
    }
    ASSERT_TRUE(world_->settle()) << successes;
    ledger().check(world_->logs(), {true, true});
    ASSERT_EQ(producer().context().handles.queued().messages, 0) << successes;
    breakdowns += producer().has_broken_down() ? 1 : 0;
    ASSERT_EQ(fatal().code, producer().has_broken_down() ? LocalCritSysResource : NoError);
    if (samples::allocation_faults().successes == 0) samples::allocation_faults() = {};
  }
  EXPECT_GT(breakdowns, 100);
  EXPECT_GT(refusals, 10);
}

TEST_F(Memory, SmallBatchesDoNotInheritTheRoomOfLargeOnes) {
  settings_.queue_bytes_max = 2 << 20;
  checked_ = false;  // Reading the logs back would take most of the time.
  start(100);
  for (int32_t partition = 0; partition < 100; partition++) {
    deliver({partition, 300'000});
    producer().set_paused("t", partition, true);
    produce(1, {partition, 100});
  }
  EXPECT_LT(used_bytes(), size_t{11} << 20);
}

TEST_F(Memory, BatchesThatAreMostlyOverheadFillTheQueueByTheirCapacity) {
  settings_.queue_bytes_max = 1 << 20;
  settings_.batch_records_max = 1;
  checked_ = false;
  start();
  deliver();
  producer().set_paused("t", 0, true);
  while (try_produce() == NoError) {
  }
  EXPECT_EQ(try_produce(), LocalQueueFull);
  EXPECT_GT(ledger().unreported(), 10'000U);
  EXPECT_LT(used_bytes(), size_t{19} << 20);
}

TEST_F(Memory, StatisticsAreOnlyCopiedUnderTheLock) {
  settings_.statistics_interval = kSecond;
  start();
  deliver();
  world_->pause(kSecond);
  producer().handle_timeout();
  const std::vector<Command> commands = producer().poll_commands();
  ASSERT_EQ(commands.size(), 1U);
  deliver();
  EXPECT_NE(std::get<WriteStatistics>(commands[0]).write().find(R"("txmsgs":1,)"),
            std::string::npos);
}

TEST_F(Memory, AClosedTopicIsFreedOnceItsReportsAreRead) {
  start();
  use_topic_once("once");
  world_->run_for(20 * kSecond);
  EXPECT_EQ(topics_kept(), 2U);
  world_->run_for(30 * kSecond);
  EXPECT_EQ(topics_kept(), 1U);
  use_topic_once("once");
  EXPECT_TRUE(flush());
}

TEST_F(Memory, AReopenedTopicNeverRepeatsASequenceNumber) {
  settings_.idempotence = Idempotence::On;
  start();
  for (const int32_t partition_count : {1, 1, 3000, 3000}) {
    use_topic_once("of" + std::to_string(partition_count), partition_count);
    world_->run_for(100 * kSecond);
    EXPECT_EQ(topics_kept(), partition_count == 1 ? 2U : 1U);
  }
  EXPECT_TRUE(flush());
}

TEST_F(Memory, ClosedTopicsAreFreedBetweenTransactions) {
  settings_.idempotence = Idempotence::On;
  settings_.transactional_id = "txn";
  start();
  call(TransactionCall::Init);
  for (const char* name : {"large", "small", "large"}) {
    call(TransactionCall::Begin);
    use_topic_once(name, 3000);
    call(TransactionCall::Commit);
    world_->run_for(100 * kSecond);
  }
  EXPECT_LE(topics_kept(), 2U);
  EXPECT_EQ(ledger().committed(world_->logs()), std::vector(3, true));
}

}  // namespace
}  // namespace shim::sim
