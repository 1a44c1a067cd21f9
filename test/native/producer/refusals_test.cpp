// What each answer to Produce means, also as old brokers and other makes give it.
#include "producer/transactions/transactional_session.h"
#include "simulator/fixture.h"
#include "support/edit_replies.h"

namespace shim::sim {
namespace {

using enum Code;

class Refusals : public Simulated {
 protected:
  void edit_results(std::function<void(ProduceResult&)> edit) {
    edit_replies<ProduceRequest>(network(), [edit = std::move(edit)](ProduceResponse& reply) {
      for (auto& topic : reply.topics) std::ranges::for_each(topic.partitions, edit);
    });
  }

  void zero_the_offsets_of_refusals() {
    edit_results([](ProduceResult& result) {
      if (result.error != NoError) result.base_offset = 0;
    });
  }
};

TEST_F(Refusals, ExactlyWhatJavaOrLibrdkafkaRetriesIsRetried) {
  // Java's RetriableException, less the codes of fetch and share sessions that have no name here.
  std::set<int> retried{2,  3,  5,  6,  7,  9,  13, 14, 15, 16, 19, 20, 41,  51,
                        56, 70, 71, 72, 74, 75, 78, 80, 83, 84, 88, 89, 100, 103};
  retried.insert(8);  // librdkafka's only addition.
  start();
  for (int number = 1; number <= 133; number++) {
    const auto code = static_cast<Code>(number);
    fault(kProduce, {code});
    EXPECT_EQ(deliver().error, retried.contains(number) ? NoError : code) << number;
  }
}

TEST_F(Refusals, AnOffsetOfZeroDoesNotKeepABatchFromBeingHalved) {
  settings_ = samples::idempotent_settings();
  start();
  zero_the_offsets_of_refusals();
  cluster().settings().batch_bytes_max = 500;
  produce(50);
  produce(1, {0, 600});
  produce(49);
  world_->settle();
  for (size_t id = 0; id < ledger().size(); id++) {
    EXPECT_EQ(ledger()[id].persisted, id == 50 ? Persisted::No : Persisted::Yes) << id;
  }
}

TEST_F(Refusals, AnOffsetOfZeroMakesNoRefusalAnAppend) {
  settings_.retries_max = 0;
  start();
  zero_the_offsets_of_refusals();
  for (const Code code : {InvalidRecord, NotEnoughReplicas, KafkaStorageError}) {
    fault(kProduce, {NotLeaderForPartition});
    fault(kProduce, {code});
    const Ledger::Entry entry = deliver();
    EXPECT_EQ(entry.error, code);
    EXPECT_EQ(entry.persisted, Persisted::No);
  }
}

TEST_F(Refusals, ALeaderThatIsDeposedAfterItsFirstAppendLeavesTheOutcomeOpen) {
  settings_.retries_max = 0;
  start(2);
  fault(kProduce, {NotLeaderForPartition, 0, true});
  EXPECT_EQ(deliver({0}).persisted, Persisted::Possibly);

  cluster().set_api_versions(kProduce.key, 3, 4);
  network().cut(2);
  world_->run_for(kSecond);
  fault(kProduce, {NotLeaderForPartition, 0, true});
  EXPECT_EQ(deliver({1}).persisted, Persisted::Possibly);
}

TEST_F(Refusals, ABatchLargerThanALogSegmentIsHalved) {
  start();
  fault(kProduce, {RecordListTooLarge});
  produce(2);
  EXPECT_TRUE(flush());
}

// A transactional producer on Kafka 2.1, which has committed two records at offsets 0 and 1.
class BeforeEpochBumps : public Refusals {
 protected:
  BeforeEpochBumps() {
    settings_ = samples::idempotent_settings();
    settings_.transactional_id = "txn";
    settings_.batch_records_max = 1;
    start();
    cluster().coordinator().set_version2(false);
    cluster().set_api_versions(kProduce.key, 0, 7);
    cluster().set_api_versions(kInitProducerId.key, 0, 1);
    cluster().set_api_versions(kTxnOffsetCommit.key, 0, 2);
    await(TransactionCall::Init);
    await(TransactionCall::Begin);
    produce(2);
    EXPECT_EQ(commit(), NoError);
    await(TransactionCall::Begin);
  }

  Code commit() { return await(TransactionCall::Commit).failure.code; }

  void refuse_as_unknown(int requests, int64_t log_start_offset) {
    for (; requests > 0; requests--) fault(kProduce, {UnknownProducerId});
    edit_results([log_start_offset](ProduceResult& result) {
      if (result.error == UnknownProducerId) result.log_start_offset = log_start_offset;
    });
  }

  void delete_records(int requests_refused) {
    world_->run_for(kSecond);
    cluster().topics().forget_producers();
    refuse_as_unknown(requests_refused, 2);
  }
};

TEST_F(BeforeEpochBumps, NumberingRestartsOnceOurRecordsAreDeleted) {
  delete_records(3);
  produce(3);
  EXPECT_EQ(commit(), NoError);
  EXPECT_EQ(ledger().committed(world_->logs()), std::vector(5, true));
  EXPECT_EQ(sent_.back().base_sequence, 2);
  EXPECT_EQ(sent_.back().producer, sent_.front().producer);
}

TEST_F(BeforeEpochBumps, BeingForgottenWhileOurRecordsShouldRemainIsAFailure) {
  refuse_as_unknown(1, 1);
  produce();
  EXPECT_EQ(commit(), UnknownProducerId);
}

TEST_F(BeforeEpochBumps, NumberingDoesNotRestartWhileAnOldRequestMayStillArrive) {
  fault(kProduce, {LocalTransport});
  produce();
  ASSERT_EQ(commit(), NoError);
  await(TransactionCall::Begin);
  refuse_as_unknown(1, 100);
  produce();
  EXPECT_EQ(commit(), UnknownProducerId);
}

TEST_F(BeforeEpochBumps, ABatchThatIsTakenForADeletedOneIsNotDelivered) {
  // The broker that gets the renumbered batch has not forgotten the first one.
  refuse_as_unknown(1, 2);
  EXPECT_EQ(deliver().error, OutOfOrderSequenceNumber);
  EXPECT_EQ(sent_.back().base_sequence, 0);
  EXPECT_NE(commit(), NoError);
}

TEST_F(BeforeEpochBumps, OffsetsThatNameAMemberAreRefused) {
  try_call(TransactionCall::SendOffsets, {.group_id = "group", .topics = {{"input", {{0, 1}}}}});
  ASSERT_EQ(commit(), NoError);
  await(TransactionCall::Begin);
  try_call(TransactionCall::SendOffsets, {.group_id = "group",
                                          .generation_id = 1,
                                          .member_id = "zombie",
                                          .topics = {{"input", {{0, 2}}}}});
  EXPECT_EQ(commit(), LocalUnsupportedFeature);
  EXPECT_NE(fatal().text.find("needs Kafka 2.5"), std::string::npos);
  EXPECT_EQ(requests(kTxnOffsetCommit), 1);
}

}  // namespace
}  // namespace shim::sim
