// Replies go to the parsers in one of two ways, as the first byte chooses. Either the rest is one
// stream of frames, or it is a list of edits to the replies that a working producer gets, so that
// nonsense which parses also reaches the logic behind the parsers.
#include "protocol/frame_reader.h"
#include "simulator/world.h"
#include "support/settings.h"
#include "support/transaction_call.h"

namespace shim {
namespace {

template <class... Request>
void parse_as_each(Bytes frame, uint8_t choice) {
  const auto parse = [&](const Api& api, auto response) {
    const auto version = static_cast<int16_t>(api.version_max - choice % (api.version_max + 1));
    int32_t correlation_id = 0;
    open_response(frame, api, version, correlation_id)(response);
  };
  (parse(Request::kApi, typename Request::Response{}), ...);
}

void parse(uint8_t choice, Bytes in) {
  const auto parse_frame = [choice](Bytes frame) {
    parse_as_each<ProduceRequest, ListOffsetsRequest, MetadataRequest, FindCoordinatorRequest,
                  SaslHandshakeRequest, ApiVersionsRequest, InitProducerIdRequest,
                  AddPartitionsToTxnRequest, AddOffsetsToTxnRequest, EndTxnRequest,
                  TxnOffsetCommitRequest, SaslAuthenticateRequest, CreateTopicsRequest,
                  CreatePartitionsRequest, DeleteTopicsRequest>(frame, choice);
  };
  parse_frame(in);
  FrameReader frames(1000);
  for (const Bytes part : {in.first(in.size() / 2), in.subspan(in.size() / 2)}) {
    frames.feed(part);
    while (const auto frame = frames.next()) parse_frame(*frame);
  }
}

// An edit is the reply's number, a position, a count and that many bytes to write there. A count
// of zero cuts the reply short.
void edit(sim::Network::Packet& reply, size_t number, Bytes edits) {
  while (edits.size() >= 3) {
    const Bytes bytes = edits.subspan(3, std::min<size_t>(edits[2] % 9, edits.size() - 3));
    if (edits[0] % 32 == number) {
      const size_t at = edits[1] % (reply.size() + 1);
      reply.resize(bytes.empty() ? at : std::max(reply.size(), at + bytes.size()));
      std::ranges::copy(bytes, reply.begin() + static_cast<std::ptrdiff_t>(at));
    }
    edits = edits.subspan(3 + bytes.size());
  }
}

void administer(sim::World& world) {
  const std::array<TopicAdmin::Request, 3> requests{CreateTopicsRequest{{{"t"}, {"u"}}},
                                                    CreatePartitionsRequest{{{"t", 3}}},
                                                    DeleteTopicsRequest{{{"u"}}}};
  for (const auto& request : requests) world.call().admin().start(kOwner, request, 2 * kSecond);
  size_t results = 0;
  const bool ended = world.run_until(
      [&] {
        results += world.producer.admin().take_results(kOwner).size();
        return results == requests.size();
      },
      3 * kSecond);
  sim::require(ended, "An admin request got no result");
}

void converse(uint8_t choice, Bytes edits) {
  Settings settings = samples::default_settings();
  constexpr std::array kModes{Idempotence::Auto, Idempotence::On, Idempotence::On, Idempotence::On};
  settings.idempotence = kModes.at(choice & 3);
  if ((choice & 2) != 0) settings.transactional_id = "txn";
  settings.batch_records_max = 2;
  settings.metadata_interval = kSecond;
  TopicSettings topic_settings = samples::default_topic_settings();
  topic_settings.message_timeout = 2 * kSecond;

  sim::World world(settings, 2);
  world.cluster.topics().create("t", 2, 1);
  world.cluster.coordinator().set_version2((choice & 1) != 0);
  if ((choice & 4) != 0) {
    world.cluster.push_fault(mock::kAllBrokers, kProduce.key, {Code::NotLeaderForPartition});
  }
  if ((choice & 8) != 0) world.cluster.set_api_versions(kMetadata.key, 0, 7);
  world.network.on_reply = [edits, number = size_t{0}](const RequestHeader& /*header*/,
                                                       sim::Network::Packet& reply) mutable {
    edit(reply, number++, edits);
  };
  Topic& topic = world.producer.open_topic("t", topic_settings);
  const auto call = [&](TransactionCall kind) {
    world.run_until([&] { return samples::try_call(world.call(), kind).has_value(); }, kSecond);
  };

  if ((choice & 16) != 0) administer(world);
  call(TransactionCall::Init);
  for (int round = 0; round < 2; round++) {
    call(TransactionCall::Begin);
    for (int32_t i = 0; i < 6; i++) world.ledger.produce(world.producer, topic, {i % 3 - 1});
    samples::try_call(world.call(), TransactionCall::SendOffsets,
                      {.group_id = "group", .topics = {{"input", {{0, 1}}}}});
    call(TransactionCall::Commit);
    call(TransactionCall::Abort);
    sim::require(world.settle(), "A message got no report");
    world.run_for(settings.metadata_interval);
  }
  sim::require(world.producer.context().handles.queued().messages == 0, "Queue room has leaked");
}

}  // namespace
}  // namespace shim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  (data[0] < 0x80 ? shim::converse : shim::parse)(data[0], {data + 1, size - 1});
  return 0;
}
