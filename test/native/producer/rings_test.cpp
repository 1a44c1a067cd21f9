// When a lease is given and ended, and what then becomes of the messages in its ring.
#include "simulator/fixture.h"

namespace shim::sim {
namespace {

using enum Code;
using Counts = std::map<Code, int32_t>;

class Lease : public Simulated {
 protected:
  Lease() { settings_.ring = {1, 4096, 65'536}; }

  void lease() {
    start(2);
    ASSERT_TRUE(deliver().delivered());
    for (int tries = 0; tries < 3 && !ring().is_leased(); tries++) produce();
    ASSERT_TRUE(ring().is_leased());
    first_ = ledger().size();
  }

  samples::RingWriter& ring() { return ledger().ring(kOwner); }

  // Of the messages since `lease`.
  int64_t accepted_unseen() {
    return std::ranges::count_if(std::span(ledger().entries()).subspan(first_),
                                 &Ledger::Entry::leased);
  }

  Counts outcomes() {
    EXPECT_TRUE(world_->settle());
    Counts counts;
    for (size_t id = first_; id < ledger().size(); id++) counts[ledger()[id].error]++;
    return counts;
  }

  void sweep() { world_->producer.handle_timeout(); }

  size_t first_ = 0;
};

TEST_F(Lease, CoversSeveralTopicsAfterOneCallForEach) {
  lease();
  cluster().topics().create("u", 3);
  Topic& other = producer().open_topic("u", topic_settings_);
  world_->run_for(100 * kMillisecond);
  for (int i = 0; i < 20; i++)
    ASSERT_EQ(ledger().produce(world_->producer, i % 2 == 0 ? *topic_ : other, {}), NoError);
  EXPECT_EQ(accepted_unseen(), 18);
  EXPECT_EQ(outcomes(), (Counts{{NoError, 20}}));
}

TEST_F(Lease, OutlastsClosingAndReopeningItsTopic) {
  lease();
  for (int i = 0; i < 20; i++) {
    world_->call_keeping_lease().close_topic(topic_->index);
    ASSERT_TRUE(world_->call_keeping_lease().reopen_topic(topic_->index, 0));
    produce();
  }
  EXPECT_EQ(accepted_unseen(), 20);
  EXPECT_EQ(outcomes(), (Counts{{NoError, 20}}));
}

TEST_F(Lease, ItsUnseenMessagesKeepAClosedTopicAndItsSettings) {
  lease();
  produce();
  ASSERT_TRUE(ledger().entries().back().leased);
  const int32_t index = topic_->index;
  world_->call_keeping_lease().close_topic(index);
  world_->pause(60 * kSecond);
  sweep();
  EXPECT_EQ(producer().open_topic("t", {.acks = 1}).settings, topic_settings_);
  producer().close_topic(index);
  EXPECT_TRUE(flush());
  world_->run_for(60 * kSecond);
  EXPECT_FALSE(producer().reopen_topic(index, 0));
}

TEST_F(Lease, TheRingGrowsWithABurstAndGoesAfterIt) {
  start();
  deliver();
  EXPECT_EQ(ring().ring_bytes(), 0);
  produce(20);
  EXPECT_EQ(ring().ring_bytes(), 4096);
  produce(5000);
  EXPECT_EQ(ring().ring_bytes(), 65'536);
  EXPECT_GT(accepted_unseen(), 4990);
  EXPECT_TRUE(flush());
  world_->run_for(3 * kSecond);
  EXPECT_EQ(ring().ring_bytes(), 0);
}

TEST_F(Lease, GoesRoundItsRingBehindTheSweeps) {
  lease();
  for (int round = 0; round < 50; round++) {
    produce(30);
    sweep();
  }
  EXPECT_EQ(accepted_unseen(), 1500);
  EXPECT_EQ(ring().ring_bytes(), 4096);
  EXPECT_EQ(outcomes(), (Counts{{NoError, 1500}}));
}

TEST_F(Lease, TakesExactlyTheRoomThatTheQueueHas) {
  settings_.queue_messages_max = 50;
  lease();
  produce(20);
  sweep();
  while (try_produce() == NoError) {
  }
  EXPECT_EQ(ledger().unreported(), 50U);
}

TEST_F(Lease, EndsWithItsBurst) {
  lease();
  produce(3);
  world_->run_for(4 * Pace::kWindow);
  EXPECT_FALSE(ring().is_leased());
  EXPECT_EQ(outcomes(), (Counts{{NoError, 3}}));
}

TEST_F(Lease, APauseExpiresOnlyWhatCameBeforeIt) {
  topic_settings_.message_timeout = 300 * kMillisecond;
  lease();
  world_->pause(400 * kMillisecond);
  produce(10);
  EXPECT_EQ(accepted_unseen(), 10);
  sweep();
  EXPECT_EQ(outcomes(), (Counts{{NoError, 10}}));
  EXPECT_EQ(ledger()[first_ - 1].error, LocalMsgTimedOut);
}

TEST_F(Lease, AFatalErrorFailsWhatWasSweptAndWhatWasNot) {
  lease();
  produce(40);
  sweep();
  produce(40);
  world_->producer.raise_fatal(OutOfOrderSequenceNumber, "test");
  world_->producer.handle_written(0);
  EXPECT_FALSE(ring().is_leased());
  EXPECT_EQ(try_produce(), LocalFatal);
  EXPECT_EQ(outcomes(), (Counts{{LocalPurgeQueue, 80}}));
}

TEST_F(Lease, RoomThatWasServedUnderItOutlastsABreakdown) {
  lease();
  producer().purge(true, true);
  produce();
  world_->producer.purge(true, true);
  ledger().serve(world_->producer, kOwner);
  ASSERT_TRUE(ring().is_leased());
  world_->producer.handle_out_of_memory();
  EXPECT_EQ(producer().handle_state(kOwner).unserved.messages, 0);
}

TEST_F(Lease, ATopicThatHasGoneFailsAllItsMessagesAlike) {
  settings_.topic_propagation_max = 0;
  settings_.metadata_interval = 100 * kMillisecond;
  settings_.linger = 10 * kSecond;
  lease();
  cluster().topics().set_error("t", UnknownTopicOrPart);
  while (try_produce() == NoError) world_->run_for(300);
  EXPECT_GT(accepted_unseen(), 3);
  EXPECT_EQ(outcomes(), (Counts{{UnknownTopicOrPart, ledger().size() - first_}}));
}

TEST_F(Lease, APartitionThatHasGoneFailsOnlyItsOwn) {
  lease();
  produce(20, {1});
  produce(30, {0});
  topic_->partition_count = 1;
  sweep();
  EXPECT_EQ(outcomes(), (Counts{{LocalUnknownPartition, 20}, {NoError, 30}}));
}

class SteadyLease : public Simulated {
 protected:
  static constexpr Micros kGap = 200;

  SteadyLease() { settings_.linger = 5 * kMillisecond; }

  void reach_steady_rate() {
    start(2);
    ASSERT_TRUE(deliver().delivered());
    produce_for(20 * kMillisecond);
    first_ = ledger().size();
  }

  void produce_for(Micros span) {
    for (Micros passed = 0; passed < span; passed += kGap) {
      produce();
      world_->run_for(kGap);
    }
  }

  std::span<const Ledger::Entry> later_messages() {
    return std::span(ledger().entries()).subspan(first_);
  }
  samples::RingWriter& ring() { return ledger().ring(kOwner); }

  size_t first_ = 0;
};

TEST_F(SteadyLease, LastsWhileMessagesKeepComingAndKeepsEachOnesTime) {
  reach_steady_rate();
  produce_for(100 * kMillisecond);
  EXPECT_TRUE(ring().is_steady());
  EXPECT_TRUE(world_->settle());
  EXPECT_TRUE(ledger().all_delivered());
  for (const Ledger::Entry& entry : later_messages()) {
    EXPECT_TRUE(entry.leased);
    EXPECT_EQ(entry.enqueued_at, entry.produced_at);
  }
}

TEST_F(SteadyLease, WakesTheDriverOnceForEachLinger) {
  reach_steady_rate();
  Producer& core = world_->producer;
  std::set<Instant> deadlines;
  for (int i = 0; i < 500; i++) {
    produce_for(kGap);
    deadlines.insert(core.poll_deadline());
  }
  EXPECT_LE(deadlines.size(), 500 * kGap / settings_.linger + 2);
}

TEST_F(SteadyLease, SendsNoMessageLaterThanALoneOneWouldGo) {
  reach_steady_rate();
  produce_for(50 * kMillisecond);
  world_->run_for(50 * kMillisecond);
  EXPECT_FALSE(ring().is_leased());
  const size_t lone = ledger().size();
  produce();
  world_->run_for(50 * kMillisecond);
  const auto latency = [](const Ledger::Entry& entry) {
    return entry.settled_at - entry.produced_at;
  };
  EXPECT_FALSE(ledger()[lone].leased);
  EXPECT_GE(latency(ledger()[lone]), settings_.linger);
  for (const Ledger::Entry& entry : later_messages()) {
    EXPECT_TRUE(entry.delivered());
    EXPECT_LE(latency(entry), latency(ledger()[lone]));
  }
}

TEST_F(SteadyLease, IsNotGivenWhileBatchesFillBeforeTheirLinger) {
  settings_.batch_records_max = 3;
  reach_steady_rate();
  produce_for(50 * kMillisecond);
  EXPECT_TRUE(std::ranges::none_of(later_messages(), &Ledger::Entry::leased));
}

TEST_F(SteadyLease, IsNotGivenWithAShortLinger) {
  settings_.linger = kMillisecond;
  reach_steady_rate();
  produce_for(50 * kMillisecond);
  EXPECT_TRUE(std::ranges::none_of(later_messages(), &Ledger::Entry::leased));
}

TEST_F(SteadyLease, LeavesALongLingerItsLength) {
  settings_.linger = 100 * kMillisecond;
  reach_steady_rate();
  produce_for(50 * kMillisecond);
  EXPECT_TRUE(ring().is_steady());
  EXPECT_TRUE(std::ranges::none_of(later_messages(), &Ledger::Entry::reported));
}

TEST_F(SteadyLease, GivesWayToABurst) {
  reach_steady_rate();
  produce(200);
  world_->producer.handle_timeout();
  produce(2);
  EXPECT_TRUE(ring().is_leased());
  EXPECT_FALSE(ring().is_steady());
}

}  // namespace
}  // namespace shim::sim
