// The drain, the warning at the end, and failures that no handle gets a report of.
#include "simulator/fixture.h"

namespace shim::sim {
namespace {

using enum Code;

class ProducerEnding : public Simulated {
 protected:
  ProducerEnding() { checked_ = false; }

  bool drain() {
    producer().begin_drain(kOwner);
    return world_->run_until([&] { return producer().is_drained(kOwner); },
                             settings_.drain_timeout);
  }

  // The sender has gone before the message settles.
  void produce_unreported(int count = 1) {
    const HandleId sender = world_->open_handle();
    produce(count, {.partition = 0, .sender = sender});
    producer().close_handle(sender);
  }

  int64_t times_posted(Code error) const {
    return std::ranges::count_if(notices_, [&](const Notice& notice) {
      return notice.kind == Notice::Kind::Error && notice.number == static_cast<int32_t>(error);
    });
  }
};

TEST_F(ProducerEnding, DrainEndsTheLingerAndOutlastsALostConnection) {
  settings_.linger = 100 * kSecond;
  start();
  fault(kProduce, {LocalTransport});
  produce(3);
  EXPECT_TRUE(drain());
  EXPECT_EQ(producer().context().handles.unsettled().messages, 0);
  EXPECT_TRUE(flush());
}

TEST_F(ProducerEnding, DrainGivesUpOnceEveryBrokerHasRefusedAConnection) {
  start();
  deliver();
  for (const int32_t broker : {1, 2, 3}) network().set_up(broker, false);
  produce();
  const Instant began = world_->now();
  EXPECT_TRUE(drain());
  EXPECT_LT(world_->now() - began, kSecond);
  EXPECT_EQ(producer().context().handles.unsettled().messages, 1);
}

TEST_F(ProducerEnding, DrainWaitsOnlyIfAMessageIsNewerThanTheLastFlushThatTimedOut) {
  start();
  cluster().topics().set_leader("t", 0, -1);
  produce();
  producer().give_up(kOwner);
  EXPECT_TRUE(producer().is_drained(kOwner));
  produce();
  EXPECT_FALSE(drain());
}

TEST_F(ProducerEnding, DrainLiftsTheQueueLimitAndRefusesOtherHandles) {
  settings_.queue_messages_max = 1;
  start();
  const HandleId worker = world_->open_handle();
  produce();
  EXPECT_EQ(try_produce(), LocalQueueFull);
  producer().begin_drain(kOwner);
  EXPECT_EQ(try_produce({.partition = 0, .sender = worker}), LocalDestroy);
  produce();
  EXPECT_TRUE(flush());
}

TEST_F(ProducerEnding, WarningNamesAMissingTopic) {
  start();
  cluster().topics().remove("t");
  produce();
  EXPECT_FALSE(drain());
  std::string warning;
  world_->on_print = [&](const Print& line) { warning = line.text; };
  producer().shut_down(true);
  world_->read_last_words();
  world_->on_print = nullptr;
  EXPECT_TRUE(warning.ends_with("topic \"t\": The cluster does not know the topic")) << warning;
}

TEST_F(ProducerEnding, UnreportedFailuresAreSummedUpAtABoundedRate) {
  start();
  for (int i = 0; i < 20; i++) {
    fault(kProduce, {TopicAuthorizationFailed});
    produce_unreported(2);
    world_->run_for(100 * kMillisecond);
  }
  EXPECT_EQ(times_posted(TopicAuthorizationFailed), 1);
  EXPECT_EQ(producer().take_unreported_error(kOwner), TopicAuthorizationFailed);
  EXPECT_EQ(producer().take_unreported_error(kOwner), NoError);
  world_->run_for(UnreportedFailures::kSummaryInterval);
  EXPECT_EQ(times_posted(TopicAuthorizationFailed), 2);
  EXPECT_TRUE(was_told("38 message(s) for topic \"t\""));
}

}  // namespace
}  // namespace shim::sim
