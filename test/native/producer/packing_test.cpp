// How full requests are, when the connection cannot take all that is queued.
#include "simulator/fixture.h"

namespace shim::sim {
namespace {

class Packing : public Simulated {
 protected:
  static constexpr size_t kRequestBytes = 100'000;
  static constexpr int32_t kPartitions = 8;

  Packing() {
    settings_.idempotence = Idempotence::On;
    settings_.requests_in_flight_max = 5;
    settings_.message_bytes_max = kRequestBytes;
  }

  // Queues four batches for each partition of one broker, too large for two to share a request,
  // and sends them. Gives the size of each request's batches.
  std::vector<size_t> send_backlog(Micros latency, int messages = 30, size_t padding = 2000) {
    start(3 * kPartitions);
    network().latency_min = network().latency_max = latency;
    for (int32_t i = 0; i < kPartitions; i++) {
      deliver({3 * i});
      producer().set_paused("t", 3 * i, true);
    }
    for (int round = 0; round < 4; round++) {
      for (int32_t i = 0; i < kPartitions; i++) produce(messages, {3 * i, padding});
      world_->run_for(200 * kMillisecond);
    }
    std::vector<size_t> sizes;
    network().on_request = [&](const RequestHeader& header, Reader body) {
      if (header.api != &kProduce) return;
      ProduceRequest request;
      body(request);
      size_t& size = sizes.emplace_back();
      for (const PartitionRecords& records : request.topics.at(0).partitions)
        size += records.batch.size();
    };
    for (int32_t i = 0; i < kPartitions; i++) producer().set_paused("t", 3 * i, false);
    EXPECT_TRUE(flush());
    network().on_request = nullptr;
    EXPECT_LE(std::ranges::max(sizes), kRequestBytes);
    return sizes;
  }
};

TEST_F(Packing, BatchesAreCutToFillTheRequestsOfASlowConnection) {
  // 960 messages, of which 49 fit.
  EXPECT_LE(send_backlog(25 * kMillisecond).size(), 21U);
}

TEST_F(Packing, NothingIsCopiedForAFastConnection) { EXPECT_EQ(send_backlog(100).size(), 32U); }

TEST_F(Packing, NorIfAnyNumberOfRequestsMayBeInFlight) {
  settings_.idempotence = Idempotence::Off;
  settings_.requests_in_flight_max = 1'000'000;
  EXPECT_EQ(send_backlog(25 * kMillisecond).size(), 32U);
}

TEST_F(Packing, AMessageThatDoesNotFitWaitsForTheNextRequest) {
  EXPECT_EQ(send_backlog(25 * kMillisecond, 1, 60'000).size(), 32U);
}

// The broker refuses a batch whose checksum is wrong.
TEST_F(Packing, SmallAndLargeValuesShareABatchAndItsChecksum) {
  start(1);
  deliver();
  for (const size_t padding : {5000, 0, 4094, 4095, 4096, 30, 3000, 20'000, 9000, 200})
    produce(1, {0, padding});
  int requests = 0;
  network().on_request = [&](const RequestHeader& header, Reader /*body*/) {
    requests += header.api == &kProduce ? 1 : 0;
  };
  ASSERT_TRUE(flush());
  network().on_request = nullptr;
  EXPECT_EQ(requests, 1);
}

TEST_F(Packing, CutBatchesAreStoredOnceAndInOrderAfterAConnectionIsLost) {
  start(3 * kPartitions);
  network().latency_min = network().latency_max = 25 * kMillisecond;
  deliver();
  for (int round = 0; round < 6; round++) {
    for (int32_t i = 0; i < kPartitions; i++) produce(30, {3 * i, 2000});
    world_->run_for(40 * kMillisecond);
    if (round % 2 == 1) network().cut(1);
  }
  ASSERT_TRUE(flush());
  EXPECT_TRUE(std::ranges::any_of(
      sent_, [](const BatchHeader& batch) { return batch.record_count == 49 - 30; }));
}

}  // namespace
}  // namespace shim::sim
