// ApiVersions, Metadata and ListOffsets.
#include <algorithm>

#include "mock/cluster.h"

namespace shim::mock {
namespace {

bool valid_software_label(const std::string& label) {
  const auto alphanumeric = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  return !label.empty() && alphanumeric(label.front()) && alphanumeric(label.back()) &&
         std::ranges::all_of(label,
                             [&](char c) { return alphanumeric(c) || c == '.' || c == '-'; });
}

}  // namespace

ApiVersionsResponse Cluster::answer(const Call& call, const ApiVersionsRequest& request) {
  ApiVersionsResponse response{call.fault.error};
  if (call.version() >= 3 && !(valid_software_label(request.software_name) &&
                               valid_software_label(request.software_version))) {
    response.error = Code::InvalidRequest;
  }
  if (response.error == Code::UnsupportedVersion) response.apis = {advertised_[kApiVersions.key]};
  if (response.error != Code::NoError) return response;
  for (const auto& [key, range] : advertised_) response.apis.push_back(range);
  response.features_epoch = now_us_;
  response.features.emplace();
  if (coordinator_.version2()) response.features->push_back({"transaction.version", 2, 2});
  return response;
}

TopicMetadata Cluster::describe(const Broker& broker, const std::string& name) const {
  if (!broker.stale_topics) return topics_.describe(name);
  const auto found = broker.stale_topics->find(name);
  if (found == broker.stale_topics->end()) return {Code::UnknownTopicOrPart, name};
  return found->second;
}

MetadataResponse Cluster::answer(const Call& call, const MetadataRequest& request) {
  MetadataResponse response{.cluster_id = settings_.cluster_id, .controller_id = controller_id_};
  if (call.fault.error == Code::RebootstrapRequired && call.version() >= 13) {
    response.error = call.fault.error;
    return response;
  }
  for (const auto& [id, broker] : brokers_) response.brokers.push_back(broker.endpoint);
  if (request.topics) {
    const bool creates = request.allow_auto_create && settings_.auto_create_topics &&
                         call.refusal() == Code::NoError;
    std::set<std::string_view> seen;
    for (const MetadataTopicName& topic : *request.topics) {
      if (!seen.insert(topic.name).second) continue;
      if (creates) topics_.create(topic.name, kAutoCreatedPartitions);
      response.topics.push_back(describe(call.broker, topic.name));
    }
  } else if (call.broker.stale_topics) {
    for (const auto& [name, topic] : *call.broker.stale_topics) response.topics.push_back(topic);
  } else {
    response.topics = topics_.describe_all();
  }
  if (call.fault.error != Code::NoError) {
    for (TopicMetadata& topic : response.topics) topic = {call.fault.error, topic.name};
  }
  return response;
}

ListedOffset Cluster::list_offset(const Call& call, const std::string& topic,
                                  const OffsetQuery& query, Isolation isolation) {
  if (call.fault.error != Code::NoError) return {query.index, call.fault.error};
  const Partition* partition = topics_.find(topic, query.index);
  if (partition == nullptr) return {query.index, Code::UnknownTopicOrPart};
  if (query.leader_epoch != -1 && query.leader_epoch != partition->leader_epoch) {
    const bool older = query.leader_epoch < partition->leader_epoch;
    return {query.index, older ? Code::FencedLeaderEpoch : Code::UnknownLeaderEpoch};
  }
  if (partition->leader != call.broker.endpoint.id) {
    return {query.index, Code::NotLeaderForPartition};
  }
  ListedOffset listed{.index = query.index, .leader_epoch = partition->leader_epoch};
  const PartitionLog& log = *partition->log;
  if (query.timestamp == kLatestOffset) {
    listed.offset = log.end_offset(isolation);
  } else if (query.timestamp == kEarliestOffset) {
    listed.offset = log.start_offset();
  } else if (query.timestamp < 0) {
    listed.error = Code::UnsupportedVersion;
  } else if (const auto record = log.first_record_since(query.timestamp);
             record && record->offset < log.end_offset(isolation)) {
    listed.offset = record->offset;
    listed.timestamp = record->timestamp_ms;
  }
  return listed;
}

ListOffsetsResponse Cluster::answer(const Call& call, const ListOffsetsRequest& request) {
  const Isolation isolation =
      request.isolation_level == 0 ? Isolation::ReadUncommitted : Isolation::ReadCommitted;
  ListOffsetsResponse response;
  for (const auto& topic : request.topics) {
    response.topics.push_back({topic.name});
    for (const OffsetQuery& query : topic.partitions) {
      response.topics.back().partitions.push_back(list_offset(call, topic.name, query, isolation));
    }
  }
  return response;
}

}  // namespace shim::mock
