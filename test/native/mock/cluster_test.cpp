#include "mock/cluster.h"

#include <gtest/gtest.h>

#include "support/wire_samples.h"

namespace shim::mock {
namespace {

using namespace samples;
using enum Code;
using Action = Outcome::Action;
using Values = std::vector<std::string>;

// Two brokers. Broker 1 leads partition 0 of "t", and coordinates "txn" and "group".
class MockCluster : public testing::Test {
 protected:
  MockCluster() {
    cluster_.topics().create("t", 2);
    cluster_.set_coordinator(kTransactionCoordinator, "txn", 1);
    cluster_.set_coordinator(kGroupCoordinator, "group", 1);
  }

  template <class Request>
  Outcome send(const Request& request, int16_t version = Request::kApi.version_max) {
    return cluster_.handle(broker_, without_size(request_frame(request, version)), now_us_);
  }

  template <class Request>
  typename Request::Response ask(const Request& request,
                                 int16_t version = Request::kApi.version_max) {
    return response_in<Request>(send(request, version).frame, version);
  }

  static ProduceRequest request_for(const Buffer& batch, int16_t acks = -1) {
    return {"txn", acks, 1000, {{"t", {{0, batch.bytes()}}}}};
  }

  ProduceResult produce(const Buffer& batch, int16_t version = 12) {
    return ask(request_for(batch), version).topics.at(0).partitions.at(0);
  }

  ProduceResult produce_at(int16_t epoch, int32_t sequence, const Values& values = {"v"}) {
    return produce(batch_of(values, {.producer = {7, epoch}, .base_sequence = sequence}));
  }

  TopicMetadata describe(const std::string& name, bool create = false) {
    return ask(MetadataRequest{std::vector<MetadataTopicName>{{{}, name}}, create}).topics.at(0);
  }

  Values committed() {
    Values values;
    for (const auto& record : cluster_.topics().records("t", 0)) values.push_back(*record.value);
    return values;
  }

  Cluster cluster_{{.broker_count = 2, .retained_bytes_max = 10'000}};
  int32_t broker_ = 1;
  int64_t now_us_ = 5'000'000;
};

TEST_F(MockCluster, MetadataGivesEachBrokersRack) {
  cluster_.set_rack(kAllBrokers, "east");
  cluster_.set_rack(2, std::nullopt);
  const auto brokers = ask(MetadataRequest{}).brokers;
  EXPECT_EQ(brokers.at(0).rack, "east");
  EXPECT_EQ(brokers.at(1).rack, std::nullopt);
}

TEST_F(MockCluster, AStaleBrokerHintsAtARemovedLeaderWithoutItsAddress) {
  broker_ = 2;
  cluster_.set_stale(2, true);
  cluster_.add_broker({0});
  cluster_.remove_broker(1);
  const ProduceResponse reply = ask(request_for(batch_of({"v"})));
  EXPECT_EQ(reply.topics.at(0).partitions.at(0).hint.value_or(LeaderHint{}).leader, 1);
  EXPECT_TRUE(reply.hinted_brokers && reply.hinted_brokers->empty());
}

TEST_F(MockCluster, NegotiatesVersions) {
  const ApiVersionsRequest request{"test", "1"};
  EXPECT_EQ(ask(request).features.value().at(0).level_max, 2);
  EXPECT_EQ(ask(ApiVersionsRequest{"a_b", "1"}).error, InvalidRequest);
  cluster_.coordinator().set_version2(false);
  EXPECT_TRUE(ask(request).features.value().empty());
  cluster_.set_api_versions(kApiVersions.key, 0, 2);
  const auto refusal = response_in<ApiVersionsRequest>(send(request, 3).frame, 0);
  EXPECT_EQ(refusal.error, UnsupportedVersion);
  EXPECT_EQ(refusal.apis.at(0).version_max, 2);
  cluster_.set_api_versions(kMetadata.key, 4, 7);
  EXPECT_EQ(send(MetadataRequest{}, 7).action, Action::Reply);
  EXPECT_EQ(send(MetadataRequest{}, 8).action, Action::Disconnect);
  EXPECT_EQ(cluster_.request_count(kAllBrokers, kMetadata.key), 2);
}

TEST_F(MockCluster, DisconnectsOnATruncatedRequest) {
  const Buffer frame = request_frame(request_for(batch_of({"v"})), 9);
  for (size_t size = 0; size < without_size(frame).size(); size++) {
    EXPECT_EQ(cluster_.handle(1, without_size(frame).first(size), 0).action, Action::Disconnect);
  }
  EXPECT_EQ(committed(), Values{});
}

TEST_F(MockCluster, CreatesGrowsAndRecreatesTopics) {
  EXPECT_EQ(describe("new").error, UnknownTopicOrPart);
  EXPECT_EQ(describe("a b", true).error, TopicException);
  const TopicMetadata first = describe("new", true);
  EXPECT_EQ(first.partitions.size(), 4U);
  EXPECT_EQ(cluster_.topics().add_partitions("new", 2), NoError);
  EXPECT_EQ(describe("new").partitions.size(), 6U);
  EXPECT_EQ(cluster_.topics().add_partitions("new", INT32_MAX), InvalidPartitions);
  EXPECT_EQ(cluster_.topics().remove("new"), NoError);
  EXPECT_NE(describe("new", true).id, first.id);
}

TEST_F(MockCluster, HintsAtTheNewLeaderUnlessStale) {
  cluster_.set_stale(1, true);
  cluster_.topics().set_leader("t", 0, 2);
  EXPECT_EQ(describe("t").partitions.at(0).leader, 1);
  EXPECT_EQ(produce(batch_of({"v"})).hint.value().leader_epoch, 0);
  cluster_.set_stale(1, false);
  const ProduceResult result = produce(batch_of({"v"}));
  EXPECT_EQ(result.error, NotLeaderForPartition);
  EXPECT_EQ(result.hint.value().leader, 2);
  EXPECT_EQ(result.hint.value().leader_epoch, 1);
  EXPECT_FALSE(produce(batch_of({"v"}), 9).hint);
}

TEST_F(MockCluster, StoresEveryCodecAtEveryVersion) {
  Values expected;
  for (int16_t version = kProduce.version_min; version <= kProduce.version_max; version++) {
    for (const Codec codec : {Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd}) {
      if (!codec_available(codec)) continue;
      const ProduceResult result = produce(batch_of({codec_name(codec)}, {codec}), version);
      if (codec == Codec::Zstd && version < 7) {
        EXPECT_EQ(result.error, UnsupportedCompressionType);
        continue;
      }
      EXPECT_EQ(result.base_offset, std::ssize(expected));
      expected.emplace_back(codec_name(codec));
    }
  }
  EXPECT_EQ(committed(), expected);
}

TEST_F(MockCluster, RefusesBadBatches) {
  Buffer batch = batch_of({"v"});
  const Bytes records = batch.bytes().subspan(kBatchHeaderBytes);
  EXPECT_EQ(produce(batch_around({.record_count = 2}, records)).error, InvalidRecord);
  EXPECT_EQ(produce(batch_around({.codec = Codec::Gzip, .record_count = 1}, records)).error,
            InvalidMsg);
  EXPECT_EQ(ask(request_for(batch, 2)).topics.at(0).partitions.at(0).error, InvalidRequiredAcks);
  batch.data()[batch.size() - 2] ^= 1;
  EXPECT_EQ(produce(batch).error, InvalidMsg);
  batch = batch_of({"v"});
  batch.append(batch_of({"w"}).bytes());
  EXPECT_EQ(produce(batch).error, InvalidRecord);
  cluster_.settings().batch_bytes_max = batch_of({"v"}).size();
  EXPECT_EQ(produce(batch_of({"vv"})).error, MsgSizeTooLarge);
  EXPECT_EQ(produce(batch_of({"v"})).base_offset, 0);
}

TEST_F(MockCluster, WithoutAcksAnErrorClosesTheConnection) {
  EXPECT_EQ(send(request_for(batch_of({"v"}), 0)).action, Action::NoReply);
  broker_ = 2;
  EXPECT_EQ(send(request_for(batch_of({"w"}), 0)).action, Action::Disconnect);
  EXPECT_EQ(committed(), Values{"v"});
}

TEST_F(MockCluster, RemembersFiveBatches) {
  for (int32_t i = 0; i < 6; i++) EXPECT_EQ(produce_at(0, 40 + i).base_offset, i);
  EXPECT_EQ(produce_at(0, 41).base_offset, 1);
  EXPECT_EQ(produce_at(0, 40).error, OutOfOrderSequenceNumber);
  EXPECT_EQ(produce_at(0, 44, {"re", "grouped"}).error, OutOfOrderSequenceNumber);
  EXPECT_EQ(produce_at(0, 47).error, OutOfOrderSequenceNumber);
  EXPECT_EQ(committed().size(), 6U);
  cluster_.topics().forget_producers();
  EXPECT_EQ(produce_at(0, 45).base_offset, 6);
}

TEST_F(MockCluster, SequencesWrapAndRestartWithEachEpoch) {
  EXPECT_EQ(produce_at(0, INT32_MAX, {"a", "b"}).error, NoError);
  EXPECT_EQ(produce_at(0, 1).error, NoError);
  EXPECT_EQ(produce_at(1, 2).error, OutOfOrderSequenceNumber);
  EXPECT_EQ(produce_at(1, 0).base_offset, 3);
  EXPECT_EQ(produce_at(0, 2).error, InvalidProducerEpoch);
}

TEST_F(MockCluster, FaultsStrikeBeforeOrAfterTheBatchIsStored) {
  cluster_.set_rtt(1, 2);
  cluster_.push_fault(kAllBrokers, kProduce.key, {LocalTransport});
  cluster_.push_fault(kAllBrokers, kProduce.key, {LocalTransport, 3, true});
  cluster_.push_fault(kAllBrokers, kProduce.key, {NotLeaderForPartition, 0, true});
  cluster_.push_fault(1, kProduce.key, {RequestTimedOut});
  EXPECT_EQ(produce(batch_of({"a"})).error, RequestTimedOut);
  EXPECT_EQ(send(request_for(batch_of({"b"}))).action, Action::Disconnect);
  const Outcome cut = send(request_for(batch_of({"c"})));
  EXPECT_EQ(cut.action, Action::Disconnect);
  EXPECT_EQ(cut.delay_us, 5000);
  const ProduceResult deposed = produce(batch_of({"d"}));
  EXPECT_EQ(deposed.error, NotLeaderForPartition);
  EXPECT_EQ(deposed.base_offset, 1);
  EXPECT_EQ(committed(), (Values{"c", "d"}));
}

TEST_F(MockCluster, ThrottlesAndStampsTheAppendTime) {
  cluster_.set_throttle(1, 30);
  cluster_.topics().set_log_append_time("t", true);
  const Outcome outcome = send(request_for(batch_of({"v"})));
  const auto response = response_in<ProduceRequest>(outcome.frame, 12);
  EXPECT_EQ(outcome.mute_us, 30'000);
  EXPECT_EQ(response.throttle_ms, 30);
  EXPECT_EQ(response.topics.at(0).partitions.at(0).log_append_time_ms, 5000);
  EXPECT_EQ(cluster_.topics().records("t", 0).at(0).timestamp_ms, 5000);
}

TEST_F(MockCluster, DropsTheOldestBatchesAndListsWhatIsLeft) {
  for (int64_t i = 0; i < 10; i++) {
    produce(batch_of({std::string(3000, 'v')}, {.base_timestamp_ms = i * 10}));
  }
  const auto offset_at = [this](int64_t timestamp) {
    return ask(ListOffsetsRequest{-1, 0, {{"t", {{0, -1, timestamp}}}}})
        .topics.at(0)
        .partitions.at(0)
        .offset;
  };
  EXPECT_EQ(committed().size(), 3U);
  EXPECT_EQ(offset_at(kEarliestOffset), 7);
  EXPECT_EQ(offset_at(kLatestOffset), 10);
  EXPECT_EQ(offset_at(75), 8);
  EXPECT_EQ(offset_at(91), -1);
}

// The parameter is whether the client speaks version 2 of the transaction protocol.
class MockTransactions : public MockCluster, public testing::WithParamInterface<bool> {
 protected:
  MockTransactions() {
    cluster_.coordinator().set_version2(GetParam());
    init();
  }

  Code init(ProducerIdentity claimed = {}) {
    const auto response = ask(InitProducerIdRequest{"txn", 1000, claimed.id, claimed.epoch});
    if (response.error == NoError) adopt({response.producer_id, response.producer_epoch});
    return response.error;
  }

  void adopt(ProducerIdentity producer) {
    me_ = producer;
    sequence_ = 0;
  }

  ProduceResult write_without_adding(const std::string& value) {
    const BatchHeader header{.transactional = true, .producer = me_, .base_sequence = sequence_++};
    return produce(batch_of({value}, header), GetParam() ? 12 : 11);
  }

  ProduceResult write(const std::string& value) {
    if (!GetParam()) ask(AddPartitionsToTxnRequest{"txn", me_.id, me_.epoch, {{"t", {0}}}});
    return write_without_adding(value);
  }

  Code send_offset(int64_t offset) {
    if (!GetParam()) ask(AddOffsetsToTxnRequest{"txn", me_.id, me_.epoch, "group"});
    const TxnOffsetCommitRequest request{"txn", "group", me_.id, me_.epoch,
                                         -1,    "",      {},     {{"in", {{0, offset}}}}};
    return ask(request, GetParam() ? 5 : 4).topics.at(0).partitions.at(0).error;
  }

  Code end(bool commit) {
    const auto response = ask(EndTxnRequest{"txn", me_.id, me_.epoch, commit}, GetParam() ? 5 : 4);
    if (GetParam() && response.error == NoError)
      adopt({response.producer_id, response.producer_epoch});
    return response.error;
  }

  ProducerIdentity me_;
  int32_t sequence_ = 0;
};

TEST_P(MockTransactions, CommitIsAllAndAbortIsNothing) {
  EXPECT_EQ(write("a").base_offset, 0);
  EXPECT_EQ(send_offset(10), NoError);
  EXPECT_EQ(committed(), Values{});
  EXPECT_EQ(end(true), NoError);
  EXPECT_EQ(write("b").base_offset, 2);
  EXPECT_EQ(send_offset(20), NoError);
  EXPECT_EQ(end(false), NoError);
  EXPECT_EQ(write("c").base_offset, 4);
  EXPECT_EQ(end(true), NoError);
  EXPECT_EQ(committed(), (Values{"a", "c"}));
  EXPECT_EQ(cluster_.coordinator().committed_offset("group", {"in", 0}), 10);
  EXPECT_EQ(me_.epoch, GetParam() ? 3 : 0);
}

TEST_P(MockTransactions, AnEndWhoseReplyWasLostCanBeRepeatedButNotReversed) {
  write("a");
  cluster_.push_fault(1, kEndTxn.key, {RequestTimedOut, 0, true});
  EXPECT_EQ(end(true), RequestTimedOut);
  EXPECT_EQ(end(false), InvalidTxnState);
  EXPECT_EQ(end(true), NoError);
  EXPECT_EQ(write("b").base_offset, 2);
  EXPECT_EQ(committed(), Values{"a"});
}

TEST_P(MockTransactions, ASuccessorAbortsAndFences) {
  write("a");
  const ProducerIdentity old = me_;
  EXPECT_EQ(init(), ConcurrentTransactions);
  EXPECT_EQ(init(), NoError);
  write("b");
  EXPECT_EQ(end(true), NoError);
  adopt(old);
  EXPECT_EQ(write("c").error, InvalidProducerEpoch);
  EXPECT_EQ(end(true), ProducerFenced);
  EXPECT_EQ(init(old), ProducerFenced);
  EXPECT_EQ(committed(), Values{"b"});
}

TEST_P(MockTransactions, ATimeoutAborts) {
  write("a");
  now_us_ += 999'999;
  EXPECT_EQ(write("b").error, NoError);
  now_us_ += 1;
  EXPECT_EQ(write("c").error, InvalidProducerEpoch);
  EXPECT_EQ(end(true), GetParam() ? InvalidTxnState : ProducerFenced);
  EXPECT_EQ(end(false), GetParam() ? NoError : ProducerFenced);
  produce(batch_of({"plain"}));
  EXPECT_EQ(committed(), Values{"plain"});
}

TEST_P(MockTransactions, ALateBatchIsRefusedAfterTheEnd) {
  const ProducerIdentity before = me_;
  write("a");
  end(false);
  me_ = before;
  EXPECT_EQ(write_without_adding("late").error,
            GetParam() ? InvalidProducerEpoch : TransactionAbortable);
}

TEST_P(MockTransactions, ABumpCanBeRepeatedAndTheLastEpochBringsANewId) {
  const ProducerIdentity first = me_;
  EXPECT_EQ(init(first), NoError);
  EXPECT_EQ(init(first), NoError);
  EXPECT_EQ(me_, (ProducerIdentity{first.id, 1}));
  while (me_.epoch < INT16_MAX - 1) {
    me_ = cluster_.coordinator().init_producer({"txn", 1000}).producer;
  }
  EXPECT_EQ(init(me_), NoError);
  EXPECT_EQ(me_, (ProducerIdentity{first.id + 1, 0}));
}

TEST_P(MockTransactions, OnlyTheCoordinatorAnswers) {
  write("a");
  cluster_.set_coordinator(kTransactionCoordinator, "txn", 2);
  EXPECT_EQ(end(true), NotCoordinator);
  broker_ = ask(FindCoordinatorRequest{"txn", kTransactionCoordinator}).coordinator.id;
  EXPECT_EQ(end(true), NoError);
  EXPECT_EQ(committed(), Values{"a"});
}

INSTANTIATE_TEST_SUITE_P(BothProtocols, MockTransactions, testing::Bool());

}  // namespace
}  // namespace shim::mock
