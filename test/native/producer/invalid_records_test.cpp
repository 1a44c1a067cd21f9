// A record that the broker refuses for what it is fails alone.
#include "simulator/fixture.h"
#include "support/edit_replies.h"

namespace shim::sim {
namespace {

using enum Code;

// The ledger gives no key to every third message.
class InvalidRecords : public Simulated, public testing::WithParamInterface<Idempotence> {
 protected:
  InvalidRecords() {
    settings_.idempotence = GetParam();
    settings_.batch_records_max = 10;
  }

  void start_compacted() {
    start();
    cluster().topics().find("t")->is_compacted = true;
  }

  void expect_only_keyless_to_fail(Code error) {
    produce(45);
    ASSERT_TRUE(world_->settle());
    for (size_t id = 0; id < ledger().size(); id++) {
      EXPECT_EQ(ledger()[id].error, id % 3 == 0 ? error : NoError) << id;
      EXPECT_EQ(ledger()[id].persisted, id % 3 == 0 ? Persisted::No : Persisted::Yes) << id;
    }
  }
};

TEST_P(InvalidRecords, ThoseThatTheBrokerNamesFail) {
  start_compacted();
  expect_only_keyless_to_fail(InvalidRecord);
  EXPECT_EQ(ledger()[0].detail, "A compacted topic needs a key");
}

TEST_P(InvalidRecords, TheyAreFoundByHalvingIfTheBrokerNamesNone) {
  start_compacted();
  edit_replies<ProduceRequest>(network(), [](ProduceResponse& reply) {
    reply.topics[0].partitions[0].record_errors = {{-1, "Before the first"}, {10, "Past the last"}};
  });
  expect_only_keyless_to_fail(InvalidRecord);
}

TEST_P(InvalidRecords, AnOldBrokerCallsThemCorrupt) {
  start_compacted();
  cluster().set_api_versions(kProduce.key, 0, 7);
  expect_only_keyless_to_fail(InvalidMsg);
}

TEST_P(InvalidRecords, TheOthersAreCompressedAgain) {
  topic_settings_.codec = Codec::Gzip;
  start_compacted();
  expect_only_keyless_to_fail(InvalidRecord);
}

INSTANTIATE_TEST_SUITE_P(Modes, InvalidRecords,
                         testing::Values(Idempotence::Off, Idempotence::Auto, Idempotence::On));

using GaplessRecords = Simulated;

TEST_F(GaplessRecords, AnInvalidOneStopsTheProducerBeforeAnyLaterOneIsStored) {
  settings_ = samples::idempotent_settings();
  settings_.gapless = true;
  start();
  cluster().topics().find("t")->is_compacted = true;
  produce(5);
  world_->settle();
  EXPECT_EQ(fatal().code, LocalGaplessGuarantee);
  for (const Ledger::Entry& entry : ledger().entries()) EXPECT_EQ(entry.persisted, Persisted::No);
}

}  // namespace
}  // namespace shim::sim
