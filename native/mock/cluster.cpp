#include "mock/cluster.h"

#include <algorithm>

namespace shim::mock {
namespace {

// Parsed requests are many times their size on the wire, so only Produce may be large.
constexpr size_t kOtherRequestBytesMax = size_t{4} << 20;

template <class Response>
Outcome reply(const RequestHeader& header, Response& response) {
  Outcome outcome{Outcome::Action::Reply};
  Writer body = begin_response(outcome.frame, header);
  response.fields(body);
  end_frame(outcome.frame);
  return outcome;
}

bool has_error(const ProduceResponse& response) {
  return std::ranges::any_of(response.topics, [](const auto& topic) {
    return std::ranges::any_of(topic.partitions,
                               [](const auto& result) { return result.error != Code::NoError; });
  });
}

}  // namespace

Cluster::Cluster(const ClusterOptions& options) : topics_(options.retained_bytes_max) {
  for (int32_t id = 1; id <= options.broker_count; id++) {
    brokers_[id].endpoint = {id, "127.0.0.1", 9091 + id};
  }
  spread_partitions();
  for (const Api* api : kApis) {
    if (api == &kSaslHandshake || api == &kSaslAuthenticate) continue;
    set_api_versions(api->key, api->version_min, api->version_max);
  }
  // Advertised but not served: librdkafka infers the record format and the codecs from these.
  constexpr int16_t kFetchKey = 1;
  set_api_versions(kFetchKey, 4, 10);
  advertised_[kProduce.key].version_min = 0;
  advertised_[kFindCoordinator.key].version_min = 0;
}

void Cluster::advance(int64_t now_us) {
  now_us_ = now_us;
  coordinator_.advance(now_us);
}

Outcome Cluster::handle(int32_t broker_id, Bytes frame, int64_t now_us) {
  advance(now_us);
  RequestHeader header;
  std::optional<Reader> body = open_request(frame, header);
  if (!body || !has_broker(broker_id)) return {};
  const int16_t key = header.api->key;
  if (frame.size() > (key == kProduce.key ? kRequestBytesMax : kOtherRequestBytesMax)) return {};
  Broker& broker = brokers_.at(broker_id);
  broker.request_counts[key]++;
  if (tracking_) tracked_.push_back({broker_id, key, now_us});
  if (tracked_.size() > kTrackedRequestsMax) tracked_.pop_front();
  Call call{broker, header, {Code::UnsupportedVersion}};
  Outcome outcome;
  if (serves(header)) {
    call.fault = take_fault(broker_id, key);
    if (call.refusal() != Code::LocalTransport) outcome = dispatch(call, *body);
  } else if (key == kApiVersions.key && advertised_.contains(key)) {
    call.header.version = 0;
    outcome = dispatch(call, *body);
  }
  if (call.fault.error == Code::LocalTransport) outcome = {};
  outcome.delay_us = (int64_t{broker.rtt_ms} + call.fault.delay_ms) * 1000;
  return outcome;
}

bool Cluster::serves(const RequestHeader& header) const {
  const auto range = advertised_.find(header.api->key);
  return range != advertised_.end() &&
         header.version >= std::max(range->second.version_min, header.api->version_min) &&
         header.version <= std::min(range->second.version_max, header.api->version_max);
}

template <class Request>
Outcome Cluster::serve(const Call& call, Reader& body) {
  Request request;
  request.fields(body);
  if (!body.ok()) return {};
  auto response = answer(call, request);
  RequestHeader header = call.header;
  if constexpr (std::is_same_v<Request, ApiVersionsRequest>) {
    if (response.error == Code::UnsupportedVersion) header.version = 0;
  }
  Outcome outcome = reply(header, response);
  if constexpr (std::is_same_v<Request, ProduceRequest>) {
    // Without acks, closing the connection is the only way to signal an error.
    if (request.acks == 0) {
      outcome = {has_error(response) ? Outcome::Action::Disconnect : Outcome::Action::NoReply};
    }
  }
  if constexpr (requires { response.throttle_ms; })
    outcome.mute_us = int64_t{response.throttle_ms} * 1000;
  return outcome;
}

Outcome Cluster::dispatch(const Call& call, Reader& body) {
  switch (call.header.api->key) {
    case kProduce.key:
      return serve<ProduceRequest>(call, body);
    case kListOffsets.key:
      return serve<ListOffsetsRequest>(call, body);
    case kMetadata.key:
      return serve<MetadataRequest>(call, body);
    case kFindCoordinator.key:
      return serve<FindCoordinatorRequest>(call, body);
    case kApiVersions.key:
      return serve<ApiVersionsRequest>(call, body);
    case kInitProducerId.key:
      return serve<InitProducerIdRequest>(call, body);
    case kAddPartitionsToTxn.key:
      return serve<AddPartitionsToTxnRequest>(call, body);
    case kAddOffsetsToTxn.key:
      return serve<AddOffsetsToTxnRequest>(call, body);
    case kEndTxn.key:
      return serve<EndTxnRequest>(call, body);
    case kTxnOffsetCommit.key:
      return serve<TxnOffsetCommitRequest>(call, body);
    case kCreateTopics.key:
      return serve<CreateTopicsRequest>(call, body);
    case kCreatePartitions.key:
      return serve<CreatePartitionsRequest>(call, body);
    case kDeleteTopics.key:
      return serve<DeleteTopicsRequest>(call, body);
    default:
      return {};
  }
}

template <class Change>
Code Cluster::change_brokers(int32_t broker_id, Change change) {
  if (broker_id != kAllBrokers && !has_broker(broker_id)) return Code::BrokerNotAvailable;
  if (broker_id != kAllBrokers) {
    change(brokers_.at(broker_id));
  } else {
    for (auto& [id, broker] : brokers_) change(broker);
  }
  return Code::NoError;
}

Code Cluster::add_broker(const BrokerEndpoint& endpoint) {
  if (endpoint.id < 0 || has_broker(endpoint.id) || broker_count() >= kBrokerCountMax)
    return Code::LocalInvalidArg;
  brokers_[endpoint.id].endpoint = endpoint;
  spread_partitions();
  return Code::NoError;
}

Code Cluster::remove_broker(int32_t broker_id) {
  if (broker_id != kAllBrokers && !has_broker(broker_id)) return Code::BrokerNotAvailable;
  const auto goes = [broker_id](int32_t id) {
    return id != kAllBrokers && (broker_id == kAllBrokers || broker_id == id);
  };
  std::erase_if(brokers_, [&](const auto& entry) { return goes(entry.first); });
  std::erase_if(faults_, [&](const auto& entry) { return goes(entry.first.first); });
  std::erase_if(coordinators_, [&](const auto& entry) { return goes(entry.second); });
  spread_partitions();
  return Code::NoError;
}

void Cluster::spread_partitions() {
  std::vector<int32_t> ids;
  ids.reserve(brokers_.size());
  for (const auto& [id, broker] : brokers_) ids.push_back(id);
  topics_.set_brokers(std::move(ids));
  if (!has_broker(controller_id_)) controller_id_ = topics_.broker_at(0);
}

Code Cluster::set_rack(int32_t broker_id, const NullableString& rack) {
  if (rack && rack->size() > INT16_MAX) return Code::LocalInvalidArg;
  return change_brokers(broker_id, [&](Broker& broker) { broker.endpoint.rack = rack; });
}

Code Cluster::set_address(int32_t broker_id, const std::string& host, int32_t port) {
  return change_brokers(broker_id, [&](Broker& broker) {
    broker.endpoint.host = host;
    broker.endpoint.port = port;
  });
}

Code Cluster::set_rtt(int32_t broker_id, int32_t rtt_ms) {
  if (rtt_ms < 0) return Code::LocalInvalidArg;
  return change_brokers(broker_id, [&](Broker& broker) { broker.rtt_ms = rtt_ms; });
}

Code Cluster::set_throttle(int32_t broker_id, int32_t throttle_ms) {
  if (throttle_ms < 0) return Code::LocalInvalidArg;
  return change_brokers(broker_id, [&](Broker& broker) { broker.throttle_ms = throttle_ms; });
}

Code Cluster::set_stale(int32_t broker_id, bool stale) {
  return change_brokers(broker_id, [&](Broker& broker) {
    broker.stale_topics.reset();
    if (!stale) return;
    auto& frozen = broker.stale_topics.emplace();
    for (const TopicMetadata& topic : topics_.describe_all()) frozen[topic.name] = topic;
  });
}

void Cluster::set_api_versions(int16_t api_key, int16_t version_min, int16_t version_max) {
  advertised_[api_key] = {api_key, version_min, version_max};
  if (version_max < 0) advertised_.erase(api_key);
}

void Cluster::set_coordinator(int8_t key_type, const std::string& key, int32_t broker_id) {
  coordinators_[{key_type, key}] = broker_id;
}

Code Cluster::push_fault(int32_t broker_id, int16_t api_key, Fault fault) {
  if (broker_id != kAllBrokers && !has_broker(broker_id)) return Code::LocalUnknownBroker;
  if (fault.delay_ms < 0) return Code::LocalInvalidArg;
  faults_[{broker_id, api_key}].push_back(fault);
  return Code::NoError;
}

void Cluster::clear_faults(int32_t broker_id, int16_t api_key) {
  faults_.erase({broker_id, api_key});
}

size_t Cluster::fault_count(int32_t broker_id, int16_t api_key) const {
  const auto queue = faults_.find({broker_id, api_key});
  return queue == faults_.end() ? 0 : queue->second.size();
}

Fault Cluster::take_fault(int32_t broker_id, int16_t api_key) {
  for (const int32_t owner : {broker_id, kAllBrokers}) {
    const auto queue = faults_.find({owner, api_key});
    if (queue == faults_.end()) continue;
    const Fault fault = queue->second.front();
    queue->second.pop_front();
    if (queue->second.empty()) faults_.erase(queue);
    return fault;
  }
  return {};
}

int64_t Cluster::request_count(int32_t broker_id, int16_t api_key) const {
  int64_t total = 0;
  for (const auto& [id, broker] : brokers_) {
    if (broker_id != kAllBrokers && broker_id != id) continue;
    const auto count = broker.request_counts.find(api_key);
    if (count != broker.request_counts.end()) total += count->second;
  }
  return total;
}

}  // namespace shim::mock
