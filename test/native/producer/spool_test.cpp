// The spool on a model disk, in cases that a random run would seldom reach or could not measure.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "producer/spool/replay/acceptance_times.h"
#include "producer/spool/store/opening.h"
#include "simulator/spool/life.h"
#include "support/settings.h"

namespace shim::sim {
namespace {

class Spooled : public testing::Test {
 protected:
  Spooled() { reset(); }

  void reset() {
    lives_.clear();
    site_ = std::make_shared<Site>(2);
    site_->ledger.on_report = [](const Batch& /*batch*/, HandleId /*handle*/) {};
    disk_ = std::make_shared<ModelDisk>(++seed_);
    settings_.spool = {size_t{1} << 20, kSecond, 64, samples::default_topic_settings()};
  }

  World& start() { return lives_.emplace_back(settings_, site_, disk_, ++seed_).world; }

  void end(ModelDisk::Ending ending) {
    disk_->plan_end(ending, 0);
    lives_.back().world.network.abandon();
    disk_ = disk_->remains();
  }

  static Code produce(World& world, const Ledger::Draft& draft) {
    TopicSettings settings = samples::default_topic_settings();
    settings.message_timeout = 0;
    return world.ledger.produce(world.producer, world.call().open_topic("t", settings), draft);
  }

  void leave(int32_t count, int32_t partition_count) {
    World& world = start();
    for (int32_t i = 0; i < count; i++)
      ASSERT_EQ(produce(world, {i * 7919 % partition_count}), Code::NoError);
    lives_.back().destroy();
    end(ModelDisk::Ending::Kill);
  }

  static int64_t unsettled(const World& world) {
    return world.producer.context().handles.unsettled().messages;
  }

  void drain() {
    World& world = start();
    ASSERT_TRUE(world.run_until([&] { return unsettled(world) == 0; }));
  }

  std::vector<mock::LoggedRecord> logged() {
    std::vector<mock::LoggedRecord> all;
    for (const Log& log : logs_of(site_->cluster)) {
      for (auto& record : log.records->read(mock::Isolation::ReadUncommitted))
        all.push_back(std::move(record));
    }
    return all;
  }

  void copy_sample(const char* folder) {
    const auto tests = std::filesystem::path(__FILE__).parent_path().parent_path().parent_path();
    for (const auto& entry : std::filesystem::directory_iterator(tests / "spool" / folder)) {
      std::ifstream in(entry.path(), std::ios::binary);
      const std::string name = entry.path().filename().string();
      disk_->create(name, as_bytes(std::string(std::istreambuf_iterator<char>(in), {})));
      disk_->sync(name);
    }
    disk_->sync_directory();
  }

  Settings settings_ = samples::idempotent_settings();
  uint64_t seed_ = 0;
  std::shared_ptr<Site> site_;
  std::shared_ptr<ModelDisk> disk_;
  std::list<Life> lives_;
};

TEST_F(Spooled, Version1IsDrainedWholeWhereverItsUpgradeIsCutShort) {
  bool has_died = true;
  for (int step = 2; has_died; step++) {
    reset();
    settings_.spool.sync_interval = 0;
    site_->cluster.topics().create("events", 3);
    site_->cluster.topics().create("keyed", 7);
    copy_sample("version-1");
    const auto ending = step % 2 == 0 ? ModelDisk::Ending::Kill : ModelDisk::Ending::PowerCut;
    disk_->plan_end(ending, step / 2);
    World& world = start();
    has_died = world.run_until([&] { return lives_.back().has_died(); }, 5 * kSecond);
    end(ending);
    drain();
    std::set<int64_t> timestamps;
    for (const mock::LoggedRecord& record : logged()) timestamps.insert(record.timestamp_ms);
    ASSERT_EQ(timestamps.size(), 91U) << "at step " << step;
    ASSERT_EQ(logged().size(), 91U) << "at step " << step;
  }
}

TEST_F(Spooled, WhatAFailedSyncLeftIsWrittenAgain) {
  World& world = start();
  for (int i = 0; i < 100; i++) ASSERT_EQ(produce(world, {0, 100}), Code::NoError);
  disk_->syncs_to_fail = 2;
  world.run_for(3 * kSecond);
  ASSERT_EQ(disk_->syncs_to_fail, 0);
  lives_.back().destroy();
  end(ModelDisk::Ending::PowerCut);
  site_->cluster.topics().create("t", 1);
  drain();
  EXPECT_EQ(logged().size(), 100U);
}

TEST_F(Spooled, WhatAFailedSyncLeftIsWrittenAgainByAProducerThatFindsNoProgress) {
  World& world = start();
  for (int i = 0; i < 100; i++) ASSERT_EQ(produce(world, {0, 100}), Code::NoError);
  // The disk gives up the pages, and the producer is killed before it can write them again.
  ModelDisk& disk = lives_.back().disk();
  for (const spool::FileInfo& file : disk.list()) {
    if (file.name.ends_with(".progress")) disk.damage(file.name, ModelDisk::Damage::Emptied);
    if (!file.name.ends_with(".messages")) continue;
    disk.syncs_to_fail = 1;
    ASSERT_THROW(disk.sync(file.name), spool::DiskError);
  }
  end(ModelDisk::Ending::Kill);
  start();
  lives_.back().destroy();
  end(ModelDisk::Ending::PowerCut);
  site_->cluster.topics().create("t", 1);
  drain();
  EXPECT_EQ(logged().size(), 100U);
}

TEST_F(Spooled, CallersShareASyncThatWaitsForNoInterval) {
  World& world = start();
  std::set<uint64_t> syncs;
  for (int i = 0; i < 100; i++) {
    ASSERT_EQ(produce(world, {0, 100}), Code::NoError);
    syncs.insert(world.call().request_sync());
  }
  ASSERT_EQ(syncs.size(), 1U);
  EXPECT_EQ(world.producer.sync_result(*syncs.begin()), std::nullopt);
  world.run_for(2 * Life::kDiskJobMax);
  EXPECT_EQ(world.producer.sync_result(*syncs.begin()), Code::NoError);
  EXPECT_EQ(world.producer.sync_result(world.call().request_sync()), Code::NoError);
}

TEST_F(Spooled, AFailedSyncIsReportedAndTheNextCoversItsMessages) {
  World& world = start();
  for (int i = 0; i < 100; i++) ASSERT_EQ(produce(world, {0, 100}), Code::NoError);
  disk_->syncs_to_fail = 1;
  for (const Code expected : {Code::LocalFs, Code::NoError}) {
    const uint64_t sync = world.call().request_sync();
    ASSERT_TRUE(world.run_until([&] { return world.producer.sync_result(sync).has_value(); }));
    EXPECT_EQ(world.producer.sync_result(sync), expected);
  }
  end(ModelDisk::Ending::PowerCut);
  site_->cluster.topics().create("t", 1);
  drain();
  EXPECT_EQ(logged().size(), 100U);
}

TEST_F(Spooled, ABacklogIsDescribedBeforeItIsRead) {
  settings_.spool.sync_interval = 0;
  World& first = start();
  const Instant began_at = first.now();
  for (int i = 0; i < 2000; i++) ASSERT_EQ(produce(first, {0, 200}), Code::NoError);
  const SpoolSummary left = first.producer.front_stage().summary();
  lives_.back().destroy();
  end(ModelDisk::Ending::Kill);
  first.run_for(100 * kSecond);

  World& next = start();
  const FrontStage& spool = next.producer.front_stage();
  EXPECT_LT(disk_->bytes_read(), left.bytes / 2);
  EXPECT_EQ(spool.summary().messages, 2000);
  EXPECT_EQ(spool.count_inherited(), 2000);
  EXPECT_NEAR(spool.summary().bytes, left.bytes, 2000);
  EXPECT_LE(std::abs(spool.summary().oldest_age_ms - ((next.now() - began_at) / kMillisecond)), 1);
  next.run_for(10 * kSecond);
  EXPECT_EQ(spool.summary().bytes, left.bytes);
  EXPECT_EQ(spool.summary().disk_bytes, static_cast<int64_t>(disk_->used_bytes()));
}

TEST(AcceptanceTimes, AnAgeIsNeverTooLowAndAtMostASixtyFourthTooHigh) {
  Dice dice(1);
  spool::AcceptanceTimes times;
  std::vector<Instant> truth;
  Instant now = 0;
  for (spool::Serial serial = 0; serial < 50'000; serial++) {
    truth.push_back(now += dice.span(serial % 1000 == 0 ? 86'400 * kSecond : kSecond));
    times.add(serial, now, now);
  }
  times.check_invariants();
  for (spool::Serial serial = 0; const Instant at : truth) {
    const Micros excess = at - times.of(serial++).value_or(kNever);
    ASSERT_GE(excess, 0);
    ASSERT_LE(excess, kMillisecond + (now - at) / 64);
  }
}

TEST_F(Spooled, AFullCopyOnWriteDiskIsDrainedAndFreed) {
  settings_.spool.sync_interval = 0;
  site_->cluster.topics().create("t", 2);
  leave(2000, 2);
  disk_->is_full = disk_->copies_on_write = true;
  drain();
  lives_.back().world.run_for(kSecond);
  EXPECT_EQ(logged().size(), 2000U);
  for (const auto& [name, bytes] : disk_->list()) EXPECT_FALSE(name.ends_with(".messages")) << name;
}

TEST_F(Spooled, ADeviceThatCannotBeReadForAWhileLosesNothing) {
  const std::map<size_t, Micros> outages{{0, 120 * kSecond}, {8192, 20 * kSecond}};
  for (const auto& [unreadable_from, span] : outages) {
    reset();
    leave(2000, 1);
    site_->cluster.topics().create("t", 1);
    World& world = start();
    disk_->unreadable_from = unreadable_from;
    world.run_for(span);
    disk_->unreadable_from = SIZE_MAX;
    ASSERT_TRUE(world.run_until([&] { return unsettled(world) == 0; }));
    EXPECT_EQ(logged().size(), 2000U) << unreadable_from;
  }
}

TEST_F(Spooled, ADeviceThatCannotBeReadAtTheStartLosesNothing) {
  leave(2000, 1);
  site_->cluster.topics().create("t", 1);
  disk_->unreadable_from = 0;
  EXPECT_THROW(spool::open_spool(disk_, settings_.spool, 1, 1), spool::DiskError);
  disk_->unreadable_from = SIZE_MAX;
  drain();
  EXPECT_EQ(logged().size(), 2000U);
}

TEST_F(Spooled, BadSectorsCostOnlyTheirOwnMessages) {
  leave(500, 1);
  site_->cluster.topics().create("t", 1);
  disk_->unreadable_from = 8192;
  drain();
  EXPECT_GT(logged().size(), 100U);
  EXPECT_LT(logged().size(), 500U);
}

// A broker that has restarted knows only the last batch, whose answer must prove the others.
TEST_F(Spooled, RecoveredBatchesInSeveralFilesAreAllQueuedBeforeOneIsSent) {
  settings_.batch_records_max = 1;
  site_->cluster.topics().create("t", 1);
  World& world = start();
  ASSERT_EQ(produce(world, {0}), Code::NoError);
  ASSERT_TRUE(world.run_until([&] { return unsettled(world) == 0; }));
  world.network.lose_replies(1);
  for (int i = 0; i < 5; i++) ASSERT_EQ(produce(world, {0, 40'000}), Code::NoError);
  world.run_for(500 * kMillisecond);
  ASSERT_EQ(logged().size(), 6U);
  end(ModelDisk::Ending::Kill);
  site_->cluster.topics().note_restart(1);
  drain();
  EXPECT_EQ(logged().size(), 6U);
}

// If each partition read the backlog for itself, this would be read hundreds of times.
TEST_F(Spooled, ManyPartitionsShareTheirReads) {
  constexpr int32_t kPartitions = 500;
  settings_.queue_messages_max = 2500;
  site_->cluster.topics().create("t", kPartitions);
  leave(10'000, kPartitions);
  const auto stored = static_cast<int64_t>(disk_->used_bytes());
  drain();
  EXPECT_EQ(logged().size(), 10'000U);
  EXPECT_LT(disk_->bytes_read(), 4 * stored);
}

TEST_F(Spooled, APartitionThatStallsGivesItsMemoryBack) {
  settings_.queue_messages_max = 1000;
  site_->cluster.topics().create("t", 1);
  World& world = start();
  ASSERT_EQ(produce(world, {0}), Code::NoError);
  ASSERT_TRUE(world.run_until([&] { return unsettled(world) == 0; }));
  world.call().set_paused("t", 0, true);
  for (int i = 0; i < 2000; i++) ASSERT_EQ(produce(world, {0, 100}), Code::NoError);
  const auto queued_bytes = [&] { return world.producer.context().handles.unsettled().bytes; };
  const int64_t before = queued_bytes();
  world.run_for(3 * kSecond);
  EXPECT_LT(queued_bytes(), before * 6 / 10);

  world.call().set_paused("t", 0, false);
  ASSERT_TRUE(world.run_until([&] { return unsettled(world) == 0; }));
  for (size_t id = 0; const mock::LoggedRecord& record : logged())
    ASSERT_EQ(world.ledger.identify(record), id++);
  EXPECT_EQ(logged().size(), 2001U);
}

}  // namespace
}  // namespace shim::sim
