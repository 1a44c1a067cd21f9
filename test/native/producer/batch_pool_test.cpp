#include "runtime/batch_pool.h"

#include <gtest/gtest.h>

namespace shim {
namespace {

constexpr size_t kMegabyte = size_t{1} << 20;

class Pool : public testing::Test {
 protected:
  std::vector<BatchPtr> take(size_t megabytes) {
    std::vector<BatchPtr> batches(megabytes);
    for (BatchPtr& batch : batches) batch = pool_.take(kMegabyte);
    return batches;
  }

  void pass(Micros span) {
    for (const Instant end = now_ + span; now_ < end;) timers_.run(now_ += 10 * kMillisecond);
  }

  Instant now_ = 0;
  Timers timers_;
  int shrunk_ = 0;
  BatchPool pool_{timers_, now_, {.queue_bytes_max = 100 * kMegabyte}, [this] { shrunk_++; }};
};

TEST_F(Pool, KeepsWhatALoadUsesAndLetsGoAfterIt) {
  for (int round = 0; round < 20; round++) {
    take(100);
    pass(100 * kMillisecond);
    EXPECT_EQ(pool_.idle_bytes() / kMegabyte, 100U);
  }
  EXPECT_EQ(shrunk_, 0);
  pass(15 * kSecond);
  EXPECT_EQ(pool_.idle_bytes(), 0U);
  EXPECT_EQ(shrunk_, 1);
  EXPECT_EQ(timers_.next(), kNever);
}

TEST_F(Pool, LetsGoUnderALighterLoadToo) {
  take(100);
  for (int round = 0; round < 150; round++) {
    take(1);
    pass(100 * kMillisecond);
  }
  EXPECT_LE(pool_.idle_bytes(), 2 * kMegabyte);
}

TEST_F(Pool, DoesNotKeepEverySizeThatALoadPassesThrough) {
  for (size_t bytes = size_t{4} << 10; bytes <= kMegabyte; bytes *= 2) {
    std::vector<BatchPtr> batches(32 * kMegabyte / bytes);
    for (BatchPtr& batch : batches) batch = pool_.take(bytes);
  }
  EXPECT_GE(pool_.idle_bytes(), 32 * kMegabyte);
  EXPECT_LE(pool_.idle_bytes(), 52 * kMegabyte);
}

TEST_F(Pool, DoesNotKeepEverySmallBatchThatHasGrownInItsTurn) {
  std::vector<BatchPtr> small(400);
  for (BatchPtr& batch : small) batch = pool_.take(512);
  small.clear();
  for (int round = 0; round < 400; round++) {
    const BatchPtr batch = pool_.take(512);
    batch->records.reserve(kMegabyte / 4);
    batch->update_meter();
  }
  EXPECT_LE(pool_.idle_bytes(), 6 * kMegabyte);
}

TEST_F(Pool, DoesNotHoardWhatComesBackLate) {
  std::vector<BatchPtr> held = take(100);
  pass(kSecond);
  held.clear();
  EXPECT_EQ(pool_.idle_bytes(), 0U);
}

TEST_F(Pool, KeepsNoMoreThanHalfItsBudgetIdle) {
  take(300);
  EXPECT_EQ(pool_.used_bytes(), 0U);
  EXPECT_EQ(pool_.idle_bytes() / kMegabyte, 107U);
}

}  // namespace
}  // namespace shim
