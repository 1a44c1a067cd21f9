// The requests that go to a coordinator, and FindCoordinator.
#include "mock/cluster.h"
#include "protocol/crc32c.h"

namespace shim::mock {
namespace {

using Joining = Coordinator::Joining;

// A request version from before PRODUCER_FENCED gets INVALID_PRODUCER_EPOCH in its place.
Code fenced_as(Code error, bool knows_fenced) {
  return error == Code::ProducerFenced && !knows_fenced ? Code::InvalidProducerEpoch : error;
}

template <class Request>
Coordinator::Claim claim_of(const Request& request) {
  return {request.transactional_id, {request.producer_id, request.producer_epoch}};
}

}  // namespace

int32_t Cluster::coordinator_of(int8_t key_type, const std::string& key) const {
  const auto chosen = coordinators_.find({key_type, key});
  if (chosen != coordinators_.end()) return chosen->second;
  return topics_.broker_at(crc32c(as_bytes(key)));
}

Code Cluster::admit(const Call& call, int8_t key_type, const std::string& key) const {
  if (call.refusal() != Code::NoError) return call.refusal();
  const bool coordinates = coordinator_of(key_type, key) == call.broker.endpoint.id;
  return coordinates ? Code::NoError : Code::NotCoordinator;
}

FindCoordinatorResponse Cluster::answer(const Call& call, const FindCoordinatorRequest& request) {
  if (call.fault.error != Code::NoError) return {.error = call.fault.error};
  if (request.key_type != kGroupCoordinator && request.key_type != kTransactionCoordinator) {
    return {.error = Code::InvalidRequest};
  }
  const int32_t id = coordinator_of(request.key_type, request.key);
  if (!has_broker(id)) return {.error = Code::CoordinatorNotAvailable};
  return {.coordinator = brokers_.at(id).endpoint};
}

InitProducerIdResponse Cluster::answer(const Call& call, const InitProducerIdRequest& request) {
  if (!request.transactional_id && !settings_.allows_idempotence)
    return {.error = Code::ClusterAuthorizationFailed};
  Coordinator::Answer result{request.transactional_id
                                 ? admit(call, kTransactionCoordinator, *request.transactional_id)
                                 : call.refusal()};
  if (result.error == Code::NoError) result = coordinator_.init_producer(request);
  const Code error = call.error_or_fault(fenced_as(result.error, call.version() >= 4));
  if (error != Code::NoError) return {.error = error};
  return {.producer_id = result.producer.id, .producer_epoch = result.producer.epoch};
}

PartitionErrorsResponse Cluster::answer(const Call& call,
                                        const AddPartitionsToTxnRequest& request) {
  PartitionErrorsResponse response;
  const Code refusal = admit(call, kTransactionCoordinator, request.transactional_id);
  bool all_usable = true;
  for (const auto& topic : request.topics) {
    response.topics.push_back({topic.name});
    for (const int32_t index : topic.partitions) {
      Code error = refusal;
      if (error == Code::NoError) {
        const bool exists = topics_.find(topic.name, index) != nullptr;
        error = exists ? topics_.find(topic.name)->error : Code::UnknownTopicOrPart;
      }
      all_usable = all_usable && error == Code::NoError;
      response.topics.back().partitions.push_back({index, error});
    }
  }
  // Either every partition is added or none is.
  for (auto& topic : response.topics) {
    for (auto& [index, error] : topic.partitions) {
      if (error != Code::NoError) continue;
      error = all_usable ? coordinator_.join_partition(claim_of(request), {topic.name, index},
                                                       Joining::Add)
                         : Code::OperationNotAttempted;
      error = call.error_or_fault(fenced_as(error, call.version() >= 2));
    }
  }
  return response;
}

AddOffsetsToTxnResponse Cluster::answer(const Call& call, const AddOffsetsToTxnRequest& request) {
  Code error = admit(call, kTransactionCoordinator, request.transactional_id);
  if (error == Code::NoError) {
    error = fenced_as(coordinator_.join_group(claim_of(request), request.group_id, Joining::Add),
                      call.version() >= 2);
  }
  return {.error = call.error_or_fault(error)};
}

PartitionErrorsResponse Cluster::answer(const Call& call, const TxnOffsetCommitRequest& request) {
  Code error = admit(call, kGroupCoordinator, request.group_id);
  if (error == Code::NoError) {
    const Joining joining = call.version() >= 5 ? Joining::Add : Joining::Verify;
    error = fenced_as(coordinator_.stage_offsets(request, joining), false);
    if (error == Code::TransactionAbortable && call.version() < 4) error = Code::InvalidTxnState;
  }
  PartitionErrorsResponse response;
  for (const auto& topic : request.topics) {
    response.topics.push_back({topic.name});
    for (const CommittedOffset& partition : topic.partitions) {
      response.topics.back().partitions.push_back({partition.index, call.error_or_fault(error)});
    }
  }
  return response;
}

EndTxnResponse Cluster::answer(const Call& call, const EndTxnRequest& request) {
  Coordinator::Answer result{admit(call, kTransactionCoordinator, request.transactional_id)};
  if (result.error == Code::NoError && call.version() >= 5) {
    result = coordinator_.end_with_bump(claim_of(request), request.commit);
  } else if (result.error == Code::NoError) {
    result.error =
        fenced_as(coordinator_.end_classic(claim_of(request), request.commit), call.version() >= 2);
  }
  const Code error = call.error_or_fault(result.error);
  if (error != Code::NoError) return {.error = error};
  return {.producer_id = result.producer.id, .producer_epoch = result.producer.epoch};
}

}  // namespace shim::mock
