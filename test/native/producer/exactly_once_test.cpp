// Idempotence and transactions, on the virtual clock.
#include "producer/transactions/transactional_session.h"
#include "simulator/fixture.h"

namespace shim::sim {
namespace {

using enum Code;
using Kind = TransactionResult::Kind;

class IdempotentProducer : public Simulated {
 protected:
  IdempotentProducer() {
    settings_ = samples::idempotent_settings();
    settings_.batch_records_max = 1;
  }
};

TEST_F(IdempotentProducer, SendsOneBatchUntilTheFirstAcknowledgementAndThenFive) {
  start();
  cluster().set_rtt(1, 100);
  produce(20);
  world_->run_until([this] { return !sent_.empty(); });
  world_->run_for(90 * kMillisecond);
  EXPECT_EQ(sent_.size(), 1U);
  world_->run_for(90 * kMillisecond);
  EXPECT_EQ(sent_.size(), 6U);
  EXPECT_TRUE(flush());
}

TEST_F(IdempotentProducer, ALostReplyIsRetriedWithTheSameNumbers) {
  start();
  fault(kProduce, {LocalTransport, 0, true});
  EXPECT_EQ(deliver().offset, 0);
  ASSERT_EQ(sent_.size(), 2U);
  EXPECT_EQ(sent_[0].producer, sent_[1].producer);
  EXPECT_EQ(sent_[0].base_sequence, sent_[1].base_sequence);
}

TEST_F(IdempotentProducer, NothingOvertakesAFailedBatchWhenTheLeaderMoves) {
  start();
  deliver();
  fault(kProduce, {NotEnoughReplicas});
  produce(8);
  world_->run_for(2 * kMillisecond);
  cluster().topics().set_leader("t", 0, 2);
  EXPECT_TRUE(flush());
  EXPECT_EQ(sent_.back().producer.epoch, 0);
}

TEST_F(IdempotentProducer, ABatchOfUnknownFateKeepsItsEpochWhileAnotherPartitionMovesOn) {
  start(2);
  deliver({0});
  deliver({1});
  network().lose_replies(1);
  produce(1, {0});
  cluster().push_fault(2, kProduce.key, {InvalidRecord});
  produce(2, {1});
  world_->settle();
  EXPECT_EQ(ledger()[2].offset, 1);
  EXPECT_EQ(ledger()[3].error, InvalidRecord);
  EXPECT_EQ(ledger()[4].offset, 1);
  EXPECT_TRUE(std::ranges::any_of(sent_, [](const auto& one) { return one.producer.epoch == 1; }));
  EXPECT_EQ(sent_.back().producer.epoch, 0);
}

TEST_F(IdempotentProducer, AForgottenProducerMovesToANewEpoch) {
  start();
  deliver();
  fault(kProduce, {UnknownProducerId});
  EXPECT_EQ(deliver().offset, 1);
  EXPECT_EQ(sent_.back().producer.epoch, 1);
  EXPECT_EQ(sent_.back().base_sequence, 0);
}

TEST_F(IdempotentProducer, ABatchIsNotRenumberedBehindAFailedOneThatMayBeStored) {
  start();
  deliver();
  cluster().topics().forget_producers();
  fault(kProduce, {NotEnoughReplicas});
  fault(kProduce, {Unknown, 0, true});
  produce(2);
  world_->settle();
  EXPECT_EQ(ledger()[1].error, OutOfOrderSequenceNumber);
  EXPECT_EQ(ledger()[2].persisted, Persisted::Possibly);
}

TEST_F(IdempotentProducer, TheSequenceWrapsInsideABatch) {
  settings_.batch_records_max = 3;
  start(2);
  deliver({1});
  sent_.clear();
  topic_->partitions[0]->sequencing = {topic_->partitions[1]->sequencing.identity, INT32_MAX - 4};
  produce(9);
  ASSERT_TRUE(flush());
  ASSERT_EQ(sent_.size(), 3U);
  EXPECT_EQ(sent_[1].base_sequence, INT32_MAX - 1);
  EXPECT_EQ(sent_[2].base_sequence, 1);
}

TEST_F(IdempotentProducer, TheLastEpochLeadsToANewId) {
  start();
  cluster().coordinator().set_first_epoch(INT16_MAX);
  fault(kProduce, {InvalidRecord});
  deliver();
  EXPECT_TRUE(deliver().delivered());
  EXPECT_NE(sent_.back().producer.id, sent_.front().producer.id);
}

TEST_F(IdempotentProducer, ABatchIsHalvedUntilOnlyTheOversizedRecordFails) {
  settings_.batch_records_max = 100;
  start();
  cluster().settings().batch_bytes_max = 500;
  produce(5);
  produce(1, {0, 600});
  produce(5);
  world_->settle();
  for (size_t id = 0; id < ledger().size(); id++) {
    EXPECT_EQ(ledger()[id].error, id == 5 ? MsgSizeTooLarge : NoError) << id;
  }
}

TEST_F(IdempotentProducer, UnderTheGaplessGuaranteeNothingFollowsAFailure) {
  settings_.gapless = true;
  start();
  deliver();
  fault(kProduce, {InvalidRecord});
  produce(8);
  world_->settle();
  EXPECT_EQ(fatal().code, LocalGaplessGuarantee);
  EXPECT_EQ(try_produce(), LocalFatal);
  EXPECT_EQ(cluster().topics().records("t", 0).size(), 1U);
}

TEST_F(IdempotentProducer, ARefusedProducerIdIsFatal) {
  start();
  fault(kInitProducerId, {ClusterAuthorizationFailed});
  EXPECT_EQ(deliver().persisted, Persisted::No);
  EXPECT_EQ(fatal().code, ClusterAuthorizationFailed);
}

// The parameter is whether the cluster has version 2 of the protocol.
class Transactions : public IdempotentProducer, public testing::WithParamInterface<bool> {
 protected:
  Transactions() {
    settings_.transactional_id = "txn";
    start(2);
    cluster().coordinator().set_version2(GetParam());
    cluster().set_coordinator(kTransactionCoordinator, "txn", 3);
    EXPECT_FALSE(await(TransactionCall::Init).failure);
    begin();
  }

  void begin() { EXPECT_FALSE(await(TransactionCall::Begin).failure); }
  TransactionResult commit() { return await(TransactionCall::Commit); }
  TransactionResult abort() { return await(TransactionCall::Abort); }
  std::vector<bool> visible() { return ledger().committed(world_->logs()); }
};

TEST_P(Transactions, CommitIsAllAndAbortIsNothing) {
  deliver({0});
  EXPECT_FALSE(abort().failure);
  EXPECT_EQ(try_produce(), LocalState);
  begin();
  produce(1, {0});
  produce(1, {1});
  try_call(TransactionCall::SendOffsets, {.group_id = "group", .topics = {{"input", {{0, 42}}}}});
  EXPECT_FALSE(commit().failure);
  EXPECT_EQ(visible(), (std::vector{false, true, true}));
  EXPECT_EQ(cluster().coordinator().committed_offset("group", {"input", 0}), 42);
  EXPECT_EQ(requests(kAddPartitionsToTxn) == 0, GetParam());
}

TEST_P(Transactions, AnEmptyOneCommitsWithoutARequest) {
  EXPECT_FALSE(commit().failure);
  EXPECT_EQ(requests(kEndTxn), 0);
}

TEST_P(Transactions, OneFailedMessageForcesAnAbort) {
  deliver();
  fault(kProduce, {InvalidRecord});
  produce();
  const TransactionResult result = commit();
  EXPECT_EQ(result.kind, Kind::RequiresAbort);
  EXPECT_EQ(result.failure.code, InvalidRecord);
  EXPECT_FALSE(abort().failure);
  begin();
  produce();
  EXPECT_FALSE(commit().failure);
  EXPECT_EQ(visible(), (std::vector{false, false, true}));
}

TEST_P(Transactions, ACommitOfUnknownOutcomeCanBeRepeatedButNotAborted) {
  deliver();
  fault(kEndTxn, {Unknown, 0, true});
  try_call(TransactionCall::Commit);
  world_->run_until([this] { return requests(kEndTxn) == 1; });
  EXPECT_EQ(abort().failure.code, LocalState);
  cluster().set_coordinator(kTransactionCoordinator, "txn", 2);
  EXPECT_FALSE(commit().failure);
  EXPECT_EQ(visible(), std::vector{true});
}

TEST_P(Transactions, ALateCommitDoesNotEndTheNextTransaction) {
  deliver();
  network().late_requests = true;
  network().strand(kEndTxn, 10 * kSecond);
  EXPECT_FALSE(commit().failure);
  begin();
  deliver();
  world_->run_for(20 * kSecond);
  EXPECT_EQ(requests(kEndTxn), 2);
  EXPECT_FALSE(abort().failure);
  EXPECT_EQ(visible(), (std::vector{true, false}));
}

TEST_P(Transactions, AnAbortSucceedsWhetherOrNotAnUnansweredRequestOpenedIt) {
  const Api& opener = GetParam() ? kProduce : kAddPartitionsToTxn;
  for (const bool opened : {false, true}) {
    fault(opener, {LocalTransport, 0, opened});
    fault(opener, {TopicAuthorizationFailed});
    produce();
    EXPECT_EQ(commit().kind, Kind::RequiresAbort);
    EXPECT_FALSE(abort().failure);
    world_->run_for(120 * kSecond);
    begin();
  }
  produce();
  EXPECT_FALSE(commit().failure);
  EXPECT_EQ(visible(), (std::vector{false, false, true}));
}

TEST_P(Transactions, ARivalFencesThisProducer) {
  deliver();
  while (cluster().coordinator().init_producer({"txn", 1000}).error != NoError) {
  }
  produce();
  const TransactionResult result = commit();
  EXPECT_EQ(result.kind, Kind::Fatal);
  EXPECT_EQ(result.failure.code, LocalFenced);
  EXPECT_EQ(visible(), (std::vector{false, false}));
}

TEST_P(Transactions, OneCallWaitsAtATimeOverAllHandles) {
  const HandleId other = world_->open_handle();
  TransactionCalls& calls = producer().transactions();
  EXPECT_FALSE(calls.start(kOwner, TransactionCall::Commit));
  EXPECT_EQ(calls.start(other, TransactionCall::Commit).value().failure.code, LocalPrevInProgress);
  EXPECT_EQ(calls.start(other, TransactionCall::Abort).value().failure.code, LocalConflict);
  EXPECT_EQ(calls.start(other, TransactionCall::Abort).value().kind, Kind::Plain);
  const TransactionCalls::Thread elsewhere = 1;
  EXPECT_EQ(calls.start(other, TransactionCall::Abort, {}, elsewhere).value().kind,
            Kind::Retriable);
  calls.end(kOwner, false);
  EXPECT_FALSE(calls.start(other, TransactionCall::Abort));
  producer().close_handle(other);
  EXPECT_FALSE(abort().failure);
}

TEST_P(Transactions, AResumedCommitDoesNotCommitAnotherHandlesNextTransaction) {
  const HandleId other = world_->open_handle();
  produce();
  EXPECT_FALSE(try_call(TransactionCall::Commit));
  TransactionCalls& calls = producer().transactions();
  for (const TransactionCall call : {TransactionCall::Commit, TransactionCall::Begin}) {
    calls.start(other, call);
    world_->run_until([&] { return calls.ask().has_value(); });
    calls.end(other, true);
  }
  produce();
  EXPECT_EQ(commit().failure.code, LocalState);
  EXPECT_FALSE(abort().failure);
  EXPECT_EQ(visible(), (std::vector{true, false}));
}

TEST_P(Transactions, ACommitWaitsForTheSendsThatWaitForRoom) {
  producer().set_waiting_sends(kOwner, 1);
  EXPECT_FALSE(try_call(TransactionCall::Commit));
  produce();
  producer().set_waiting_sends(kOwner, 0);
  EXPECT_FALSE(commit().failure);
  EXPECT_EQ(visible(), std::vector{true});
}

INSTANTIATE_TEST_SUITE_P(BothProtocols, Transactions, testing::Bool());

}  // namespace
}  // namespace shim::sim
