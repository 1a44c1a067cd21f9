// The express lane's terms, and what becomes of its messages when they stop holding.
#include "simulator/fixture.h"
#include "support/lane_writer.h"

namespace shim::sim {
namespace {

using enum Code;

class Lane : public Simulated {
 protected:
  void lease() {
    start(2);
    ASSERT_TRUE(deliver().delivered());
    checked_ = false;  // The ledger knows nothing of these messages.
    handle_ = producer().mailboxes().open(0, nullptr).value();
    Message message{.enqueued_at = world_->now()};
    message.ticket.sender = handle_;
    while (!lane_.lease(producer(), *memory_, *topic_, message, 1)) {
    }
  }

  // How many it took.
  int32_t write(int32_t count, int32_t partition = 0) {
    const int32_t before = written_;
    while (written_ - before < count && samples::write_to_lane(*memory_, partition, written_))
      written_++;
    return written_ - before;
  }

  void sweep() { lane_.sweep(producer(), world_->now(), 1); }

  // Checks that each message has one report, in order, and counts them by error.
  std::map<Code, int32_t> outcomes() {
    world_->run_until([this] { return producer().mailboxes().unsettled().messages == 0; });
    std::map<Code, int32_t> counts;
    int32_t next = 0;
    while (const auto event = producer().mailboxes()[handle_].inbox.take()) {
      const Batch& batch = *std::get<Report>(*event).batch;
      for (const Ticket& ticket : batch.tickets) EXPECT_EQ(ticket.token, next++);
      counts[batch.outcome.error] += batch.header.record_count;
    }
    return counts;
  }

  const std::unique_ptr<LaneMemory> memory_ = std::make_unique<LaneMemory>();
  ExpressLane lane_;
  HandleId handle_ = 0;
  int32_t written_ = 0;
};

TEST_F(Lane, GoesRoundItsRingWithoutOvertakingTheSweep) {
  constexpr int32_t kRingEntries = LaneMemory::kRingBytes / 32;
  settings_.queue_messages_max = 1'000'000;
  lease();
  EXPECT_EQ(write(1000), 1000);
  sweep();
  EXPECT_EQ(write(INT32_MAX), kRingEntries);
  sweep();
  EXPECT_EQ(write(5), 5);
  lane_.close(producer());
  EXPECT_EQ(write(1), 0);
  EXPECT_EQ(outcomes(), (std::map<Code, int32_t>{{NoError, 1005 + kRingEntries}}));
}

TEST_F(Lane, TakesExactlyTheRoomThatReportsGiveBack) {
  settings_.queue_messages_max = 300;
  lease();
  EXPECT_EQ(write(200), 200);
  sweep();
  EXPECT_EQ(write(200), 100);
  producer().purge(true, true);
  producer().mailboxes()[handle_].inbox.leave_served({150, 600});
  EXPECT_EQ(write(200), 0);
  sweep();
  EXPECT_EQ(write(200), 150);
}

TEST_F(Lane, ClosesWhenTheBurstEnds) {
  lease();
  write(3);
  lane_.sweep(producer(), world_->now() + 2 * ExpressLane::kSweepInterval, 1);
  EXPECT_FALSE(lane_.is_open());
  EXPECT_EQ(outcomes(), (std::map<Code, int32_t>{{NoError, 3}}));
}

TEST_F(Lane, AFatalErrorFailsWhatWasSweptAndWhatWasNot) {
  lease();
  write(40);
  sweep();
  write(40);
  producer().context().raise_fatal(OutOfOrderSequenceNumber, "test");
  producer().handle_timeout();
  lane_.close_if_broken(producer());
  EXPECT_EQ(write(1), 0);
  EXPECT_EQ(outcomes(), (std::map<Code, int32_t>{{LocalPurgeQueue, 80}}));
}

TEST_F(Lane, ATopicThatHasGoneFailsAllItsMessagesAlike) {
  settings_.topic_propagation_max = 0;
  settings_.metadata_interval = 100 * kMillisecond;
  settings_.linger = 10 * kSecond;
  lease();
  write(40);
  sweep();
  write(40);
  cluster().topics().set_error("t", UnknownTopicOrPart);
  ASSERT_TRUE(world_->run_until([this] { return topic_->refusal != NoError; }));
  lane_.close_if_broken(producer());
  EXPECT_EQ(write(1), 0);
  EXPECT_EQ(outcomes(), (std::map<Code, int32_t>{{UnknownTopicOrPart, 80}}));
}

TEST_F(Lane, APartitionThatHasGoneFailsOnlyItsOwn) {
  lease();
  write(20, 1);
  write(30, 0);
  topic_->partition_count = 1;
  sweep();
  EXPECT_FALSE(lane_.is_open());
  EXPECT_EQ(outcomes(), (std::map<Code, int32_t>{{LocalUnknownPartition, 20}, {NoError, 30}}));
}

}  // namespace
}  // namespace shim::sim
