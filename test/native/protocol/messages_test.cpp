#include <gtest/gtest.h>

#include "protocol/admin_messages.h"
#include "protocol/frame_reader.h"
#include "support/wire_samples.h"

namespace shim {
namespace {

using namespace std::string_view_literals;

template <class Message>
std::string encode(Message& message, const Api& api, int16_t version) {
  Buffer out;
  Writer writer(out, version, api.flexible(version));
  message.fields(writer);
  return std::string(as_text(out.bytes()));
}

// At each version: what is read is written back the same, and every shorter input is refused.
template <class Message>
void expect_round_trips(const Api& api, Message message) {
  for (int16_t version = api.version_min; version <= api.version_max; version++) {
    SCOPED_TRACE(std::string(api.name) + " v" + std::to_string(version));
    const std::string whole = encode(message, api, version);
    for (size_t size = 0; size <= whole.size(); size++) {
      const std::vector<uint8_t> bytes(whole.data(), whole.data() + size);
      Reader reader(bytes, version, api.flexible(version));
      Message read;
      read.fields(reader);
      ASSERT_EQ(reader.ok(), size == whole.size()) << size << " bytes";
      if (!reader.ok()) continue;
      EXPECT_TRUE(reader.rest().empty());
      EXPECT_EQ(encode(read, api, version), whole);
    }
  }
}

template <class Request>
void expect_round_trips(Request request, typename Request::Response response) {
  expect_round_trips(Request::kApi, request);
  expect_round_trips(Request::kApi, response);
}

constexpr Code kError = Code::RequestTimedOut;

TEST(Messages, ConnectionRoundTrips) {
  expect_round_trips(ApiVersionsRequest{"name", "1.0"},
                     {kError, {{0, 3, 9}}, 5, 6, std::vector<FinalizedFeature>{{"f", 2, 1}}});
  expect_round_trips(SaslHandshakeRequest{"PLAIN"}, {kError, {"PLAIN", "OAUTHBEARER"}});
  expect_round_trips(SaslAuthenticateRequest{as_bytes("a")}, {kError, "no", as_bytes("b"), 9});
}

TEST(Messages, AdminRoundTrips) {
  const TopicOutcome outcome{"t", kError, "no", {1}};
  expect_round_trips(
      CreateTopicsRequest{{{"t", 1, 2, {{0, {3, 4}}}, {{"a", "b"}, {"c"}}}}, 5, true},
      {1, {{outcome, 2, 3, std::vector<DescribedConfig>{{{"a", "b"}, true, 4, true}}}}});
  expect_round_trips(
      CreatePartitionsRequest{{{"t", 2, std::vector<AddedReplicas>{{{3}}}}, {"u", 4}}, 5, true},
      {1, {{outcome}}});
  expect_round_trips(DeleteTopicsRequest{{{"t"}, {"u"}}, 5}, {1, {{outcome}}});
}

TEST(Messages, MetadataRoundTrips) {
  const TopicMetadata topic{kError, "t", {1, 2}, true, {{kError, 1, 2, 3, {4, 5}, {6}, {7}}}, 8};
  expect_round_trips(MetadataRequest{std::vector<MetadataTopicName>{{{1}, "t"}}, true, true, true},
                     {1, {{2, "host", 3, "rack"}}, "cluster", 4, {topic}, 5, kError});
  expect_round_trips(MetadataRequest{}, {});
  expect_round_trips(ListOffsetsRequest{-1, 1, {{"t", {{1, 2, 3}}}}},
                     {1, {{"t", {{2, kError, 3, 4, 5}}}}});
}

TEST(Messages, ProduceRoundTrips) {
  const ProduceResult result{1, kError, 2, 3, 4, {{5, "bad"}}, "why", LeaderHint{6, 7}};
  expect_round_trips(ProduceRequest{"id", 1, 2, {{"t", {{3, as_bytes("batch")}}}}},
                     {{{"t", {result}}}, 8, std::vector<BrokerEndpoint>{{6, "host", 9}}});
}

TEST(Messages, TransactionRoundTrips) {
  const PartitionErrorsResponse errors{1, {{"t", {{2, kError}}}}};
  expect_round_trips(InitProducerIdRequest{"id", 1, 2, 3}, {1, kError, 2, 3});
  expect_round_trips(FindCoordinatorRequest{"id", 1}, {1, kError, "why", {2, "host", 3}});
  expect_round_trips(AddPartitionsToTxnRequest{"id", 1, 2, {{"t", {3, 4}}}}, errors);
  expect_round_trips(AddOffsetsToTxnRequest{"id", 1, 2, "group"}, {1, kError});
  expect_round_trips(
      TxnOffsetCommitRequest{"id", "group", 1, 2, 3, "member", "one", {{"t", {{4, 5, 6, "m"}}}}},
      errors);
  expect_round_trips(EndTxnRequest{"id", 1, 2, true}, {1, kError, 2, 3});
}

TEST(Messages, TheClientIdKeepsItsFixedLengthInFlexibleVersions) {
  EXPECT_EQ(as_text(samples::request_frame(FindCoordinatorRequest{"k", 1}, 2, 7).bytes()),
            "\0\0\0\x12\0\x0a\0\2\0\0\0\7\0\4test\0\1k\1"sv);
  EXPECT_EQ(as_text(samples::request_frame(FindCoordinatorRequest{"k", 1}, 3, 7).bytes()),
            "\0\0\0\x13\0\x0a\0\3\0\0\0\7\0\4test\0\2k\1\0"sv);
}

TEST(Messages, UnknownTagsAreSkipped) {
  Reader reader(as_bytes("\0\0\0\1\0\0\0\2\1\x09\2xy"sv), 10, true);
  LeaderHint hint;
  hint.fields(reader);
  EXPECT_TRUE(reader.ok() && reader.rest().empty());
  EXPECT_EQ(hint.leader_epoch, 2);
}

TEST(Messages, ACountBeyondTheInputAllocatesNothing) {
  Reader reader(as_bytes("\0\0\x7f\xff\xff\xff\0\0"sv), 1, false);
  SaslHandshakeResponse response;
  response.fields(reader);
  EXPECT_FALSE(reader.ok());
  EXPECT_EQ(response.mechanisms.capacity(), 0U);
}

TEST(Frames, AreCutWhereverTheStreamBreaks) {
  const auto stream = "\0\0\0\2hi\0\0\0\0\0\0\0\3you"sv;
  for (size_t step = 1; step <= stream.size(); step++) {
    FrameReader reader(3);
    std::vector<std::string> frames;
    for (size_t at = 0; at < stream.size(); at += step) {
      reader.feed(as_bytes(stream.substr(at, step)));
      while (const auto frame = reader.next()) frames.emplace_back(as_text(*frame));
    }
    EXPECT_EQ(frames, (std::vector<std::string>{"hi", "", "you"}));
    EXPECT_FALSE(reader.mid_frame());
  }
}

TEST(Frames, ASizeOutOfRangeIsRefusedBeforeItsBytesArrive) {
  for (const auto& [bytes, size] : {std::pair{"\0\0\0\4"sv, 4}, {"\xff\xff\xff\xff"sv, -1}}) {
    FrameReader reader(3);
    reader.feed(as_bytes(bytes));
    EXPECT_FALSE(reader.next());
    EXPECT_EQ(reader.refused_size(), size);
  }
}

TEST(Records, VarintsRoundTripAtEveryWidth) {
  for (int bit = 0; bit < 63; bit++) {
    const int64_t edge = int64_t{1} << bit;
    for (const int64_t value : {edge - 1, edge, -edge, -edge - 1, INT64_MIN, INT64_MAX}) {
      std::array<uint8_t, 10> room{};
      Bytes stored(room.data(), store_varint(room.data(), zigzag(value)));
      ASSERT_EQ(stored.size(), varint_size(zigzag(value)));
      ASSERT_EQ(unzigzag(take_varint(stored).value()), value);
    }
  }
}

TEST(Records, HaveTheKnownEncodingAndRefuseTruncation) {
  const auto expected = "\x14\0\1\4\1\0\2\2h\2v"sv;
  Buffer out;
  append_record(out, {{}, samples::field_of(""), 1, as_bytes("\2h\2v")}, -1, 2);
  ASSERT_EQ(as_text(out.bytes()), expected);
  Bytes in = out.bytes();
  const PlacedRecord placed = take_record(in).value();
  EXPECT_TRUE(placed.record.key.is_null());
  EXPECT_EQ(placed.record.value.length, 0);
  EXPECT_EQ(placed.timestamp_delta, -1);
  EXPECT_EQ(parse_headers(placed.record).value().at(0).name, "h");
  for (size_t size = 0; size < out.size(); size++) {
    in = out.bytes().first(size);
    EXPECT_FALSE(take_record(in)) << size;
  }
}

TEST(Batches, AChangeToAnyByteButTheLeaderEpochIsNoticed) {
  Buffer batch = samples::batch_of({"a", "b"}, {Codec::None, true, 10, 11, {5, 6}, 7});
  const BatchHeader header = parse_batch_header(batch.bytes()).value();
  EXPECT_EQ(header.producer, (ProducerIdentity{5, 6}));
  EXPECT_EQ(header.base_sequence, 7);
  EXPECT_EQ(header.record_count, 2);
  for (size_t at = 0; at < batch.size(); at++) {
    EXPECT_FALSE(parse_batch_header(batch.bytes().first(at))) << at;
    batch.data()[at] ^= 1;
    EXPECT_EQ(parse_batch_header(batch.bytes()).has_value(), at >= 12 && at < 16) << at;
    batch.data()[at] ^= 1;
  }
}

}  // namespace
}  // namespace shim
