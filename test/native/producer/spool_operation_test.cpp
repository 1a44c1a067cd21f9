// What `rdkafka-shim spool retry` and `drop` leave on a model disk, wherever they are cut short.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "producer/spool/operation/amendment.h"
#include "producer/spool/store/opening.h"
#include "simulator/spool/model_disk.h"

namespace shim::sim {
namespace {

using SampleDisk = std::shared_ptr<ModelDisk>;

SampleDisk disk_with_sample(const char* folder, uint64_t seed) {
  const auto disk = std::make_shared<ModelDisk>(seed);
  const auto tests = std::filesystem::path(__FILE__).parent_path().parent_path().parent_path();
  for (const auto& entry : std::filesystem::directory_iterator(tests / "spool" / folder)) {
    std::ifstream in(entry.path(), std::ios::binary);
    const std::string name = entry.path().filename().string();
    disk->create(name, as_bytes(std::string(std::istreambuf_iterator<char>(in), {})));
    disk->sync(name);
  }
  disk->sync_directory();
  return disk;
}

// How many messages the next producer finds waiting, and how many failed.
using WaitingAndFailed = std::pair<int, int>;

WaitingAndFailed count_after_opening(const SampleDisk& disk) {
  std::vector<std::string> damage = spool::open_spool(disk, {.bytes_max = 65536}, 2, 99).damage;
  // A progress file whose header or first record is torn cannot be told from a damaged one. The
  // file before it is whole, so the counts must still be right.
  std::erase_if(damage, [](const std::string& text) {
    return text.find(".progress is damaged from byte 0 to 32") != std::string::npos ||
           text.find(".progress is damaged from byte 32 to") != std::string::npos;
  });
  EXPECT_EQ(damage, std::vector<std::string>());
  spool::Inspection inspection(disk, {.waiting = true, .failed = true});
  WaitingAndFailed counts;
  while (const auto message = inspection.next())
    (message->failure == nullptr ? counts.first : counts.second)++;
  EXPECT_EQ(inspection.damage(), std::vector<std::string>());
  return counts;
}

void expect_all_or_nothing(const char* sample, WaitingAndFailed before, WaitingAndFailed after,
                           const std::function<void(const SampleDisk&)>& amend) {
  for (const auto ending : {ModelDisk::Ending::Kill, ModelDisk::Ending::PowerCut}) {
    int calls = 1;
    for (bool was_cut_short = true; was_cut_short; calls++) {
      SCOPED_TRACE("ending " + std::to_string(static_cast<int>(ending)) + " at call " +
                   std::to_string(calls));
      const SampleDisk disk = disk_with_sample(sample, static_cast<uint64_t>(calls));
      // A small limit keeps the progress files, which the model copies, small.
      disk->lock(spool::kLockName);
      disk->write_lock_file(as_bytes("rdkafka-shim spool 1\npid 1\nlimit 65536\n"));
      disk->plan_end(ending, calls);
      amend(disk);
      was_cut_short = disk->ending().has_value();
      if (!was_cut_short) disk->plan_end(ending, 0);
      const WaitingAndFailed found = count_after_opening(disk->remains());
      ASSERT_EQ(found, was_cut_short && found == before ? before : after);
    }
    EXPECT_GT(calls, 10);
  }
}

TEST(SpoolOperation, RetryIsAllOrNothing) {
  expect_all_or_nothing("version-2", {41, 1}, {42, 0}, [](const SampleDisk& disk) {
    EXPECT_EQ(spool::retry_failed(disk, std::nullopt, {1, 7}), 1);
  });
}

TEST(SpoolOperation, DroppingFailedMessagesIsAllOrNothing) {
  expect_all_or_nothing("version-2", {41, 1}, {41, 0}, [](const SampleDisk& disk) {
    spool::drop_messages(disk, {.failed = true}, 1, {1, 7});
  });
}

TEST(SpoolOperation, DroppingATopicIsAllOrNothing) {
  expect_all_or_nothing("version-2", {41, 1}, {1, 0}, [](const SampleDisk& disk) {
    spool::drop_messages(disk, {true, true, "events"}, 41, {1, 7});
  });
}

TEST(SpoolOperation, DroppingATopicOfVersion1IsAllOrNothing) {
  expect_all_or_nothing("version-1", {91, 0}, {1, 0}, [](const SampleDisk& disk) {
    spool::drop_messages(disk, {true, true, "events"}, 90, {1, 7});
  });
}

TEST(SpoolOperation, DropsNothingIfTheCountIsNotTheOneAgreedTo) {
  const SampleDisk disk = disk_with_sample("version-2", 1);
  EXPECT_THROW(spool::drop_messages(disk, {true, true, "events"}, 40, {1, 7}), std::runtime_error);
  EXPECT_EQ(count_after_opening(disk), WaitingAndFailed(41, 1));
}

}  // namespace
}  // namespace shim::sim
