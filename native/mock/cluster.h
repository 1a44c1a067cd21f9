// The broker model: requests go in and outcomes come out, with no IO, clock, thread or randomness.
#pragma once

#include "mock/coordinator.h"
#include "protocol/admin_messages.h"
#include "protocol/connection_messages.h"
#include "protocol/produce_messages.h"

namespace shim::mock {

inline constexpr int32_t kAllBrokers = -1;
inline constexpr int32_t kBrokerCountMax = 10'000;
inline constexpr size_t kTrackedRequestsMax = 1'000'000;
inline constexpr size_t kRequestBytesMax = size_t{100} << 20;

// A fault that is injected into one future request.
struct Fault {
  // LocalTransport disconnects. NoError only delays.
  Code error = Code::NoError;
  int32_t delay_ms = 0;
  // The request takes effect before the fault, so a batch is stored. The answer then has both the
  // base offset and the error, as when a leader is replaced or times out while replicas catch up.
  bool after_effect = false;
};

struct Outcome {
  enum class Action : uint8_t { Reply, NoReply, Disconnect };

  // After a disconnect, the connection's later requests must not be handled.
  Action action = Action::Disconnect;
  Buffer frame;  // With its size prefix.
  // The action is due after this long, but never before those of earlier requests.
  int64_t delay_us = 0;
  // Throttling: the connection's next request must wait this long.
  int64_t mute_us = 0;
};

struct TrackedRequest {
  int32_t broker_id = 0;
  int16_t api_key = 0;
  int64_t at_us = 0;
};

struct ClusterOptions {
  int32_t broker_count = 1;  // Ids count from 1.
  // Past this the oldest batches are dropped. SIZE_MAX keeps them all.
  size_t retained_bytes_max = size_t{64} << 20;
};

struct ClusterSettings {
  size_t batch_bytes_max = 1'048'588;
  bool auto_create_topics = true;
  bool allows_idempotence = true;  // Before Kafka 2.8, idempotence needs an ACL of its own.
  std::string cluster_id = "mock-cluster";
};

// Not thread-safe: the owner serialises the calls. A control that takes a broker id also takes
// kAllBrokers.
class Cluster {
 public:
  explicit Cluster(const ClusterOptions& options);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // `frame` has no size prefix. `now_us` never goes back, and log-append times take it as Unix
  // time.
  Outcome handle(int32_t broker_id, Bytes frame, int64_t now_us);

  // Lets time pass without a request, so that transactions time out.
  void advance(int64_t now_us);

  Topics& topics() { return topics_; }
  Coordinator& coordinator() { return coordinator_; }
  ClusterSettings& settings() { return settings_; }

  int32_t broker_count() const { return static_cast<int32_t>(brokers_.size()); }
  bool has_broker(int32_t id) const { return brokers_.contains(id); }

  // Each call reassigns the partitions. A removed broker's other roles pass to the remaining
  // brokers.
  Code add_broker(const BrokerEndpoint& endpoint);
  Code remove_broker(int32_t broker_id);

  // Only the controller serves topic administration. At first it is broker 1.
  void set_controller(int32_t broker_id) { controller_id_ = broker_id; }

  // As under a controller quota, each answer to topic administration mutes its connection.
  void set_admin_throttle(int32_t throttle_ms) { admin_throttle_ms_ = throttle_ms; }

  // By default broker N is advertised as 127.0.0.1, port 9091 + N.
  Code set_address(int32_t broker_id, const std::string& host, int32_t port);
  Code set_rack(int32_t broker_id, const NullableString& rack);
  Code set_rtt(int32_t broker_id, int32_t rtt_ms);
  // Applies to Produce.
  Code set_throttle(int32_t broker_id, int32_t throttle_ms);
  // A stale broker keeps describing topics as they are now, in metadata and in leader hints.
  Code set_stale(int32_t broker_id, bool stale);

  // A negative maximum withdraws the API.
  void set_api_versions(int16_t api_key, int16_t version_min, int16_t version_max);
  void set_coordinator(int8_t key_type, const std::string& key, int32_t broker_id);

  // A broker's own faults come first. A fault for kAllBrokers goes to the next broker that gets
  // such a request.
  Code push_fault(int32_t broker_id, int16_t api_key, Fault fault);
  void clear_faults(int32_t broker_id, int16_t api_key);
  void clear_all_faults() { faults_.clear(); }
  size_t fault_count(int32_t broker_id, int16_t api_key) const;

  int64_t request_count(int32_t broker_id, int16_t api_key) const;

  // While tracking is on, the newest requests are listed in order of arrival.
  void set_tracking(bool enabled) { tracking_ = enabled; }
  std::deque<TrackedRequest>& tracked_requests() { return tracked_; }

 private:
  struct Broker {
    BrokerEndpoint endpoint;
    int32_t rtt_ms = 0;
    int32_t throttle_ms = 0;
    std::optional<std::map<std::string, TopicMetadata>> stale_topics;
    std::map<int16_t, int64_t> request_counts;
  };

  // The request being served.
  struct Call {
    Broker& broker;
    RequestHeader header;
    Fault fault;

    int16_t version() const { return header.version; }
    // The error that keeps the request from taking effect.
    Code refusal() const { return fault.after_effect ? Code::NoError : fault.error; }
    // The error to answer with, given how the request went.
    Code error_or_fault(Code own) const { return own == Code::NoError ? fault.error : own; }
  };

  template <class Change>
  Code change_brokers(int32_t broker_id, Change change);
  void spread_partitions();
  Fault take_fault(int32_t broker_id, int16_t api_key);
  bool serves(const RequestHeader& header) const;
  Outcome dispatch(const Call& call, Reader& body);
  template <class Request>
  Outcome serve(const Call& call, Reader& body);

  // metadata_requests.cpp
  ApiVersionsResponse answer(const Call& call, const ApiVersionsRequest& request);
  MetadataResponse answer(const Call& call, const MetadataRequest& request);
  ListOffsetsResponse answer(const Call& call, const ListOffsetsRequest& request);
  TopicMetadata describe(const Broker& broker, const std::string& name) const;
  ListedOffset list_offset(const Call& call, const std::string& topic, const OffsetQuery& query,
                           Isolation isolation);

  // admin_requests.cpp
  CreateTopicsRequest::Response answer(const Call& call, const CreateTopicsRequest& request);
  CreatePartitionsRequest::Response answer(const Call& call,
                                           const CreatePartitionsRequest& request);
  DeleteTopicsRequest::Response answer(const Call& call, const DeleteTopicsRequest& request);
  template <class Request>
  typename Request::Response administer(const Call& call, const Request& request);

  // produce_request.cpp
  ProduceResponse answer(const Call& call, const ProduceRequest& request);
  ProduceResult produce(const Call& call, const ProduceRequest& request, const std::string& topic,
                        const PartitionRecords& records);
  Code check_batch(const Call& call, Bytes batch, BatchHeader& header, Bytes& records);
  Code join_transaction(const Call& call, const ProduceRequest& request, const BatchHeader& header,
                        const TopicPartition& partition);
  void add_leader_hints(const Call& call, ProduceResponse& response);

  // transaction_requests.cpp
  FindCoordinatorResponse answer(const Call& call, const FindCoordinatorRequest& request);
  InitProducerIdResponse answer(const Call& call, const InitProducerIdRequest& request);
  PartitionErrorsResponse answer(const Call& call, const AddPartitionsToTxnRequest& request);
  AddOffsetsToTxnResponse answer(const Call& call, const AddOffsetsToTxnRequest& request);
  PartitionErrorsResponse answer(const Call& call, const TxnOffsetCommitRequest& request);
  EndTxnResponse answer(const Call& call, const EndTxnRequest& request);
  int32_t coordinator_of(int8_t key_type, const std::string& key) const;
  Code admit(const Call& call, int8_t key_type, const std::string& key) const;

  Topics topics_;
  Coordinator coordinator_{topics_};
  ClusterSettings settings_;
  std::map<int32_t, Broker> brokers_;
  int32_t controller_id_ = 1;
  int32_t admin_throttle_ms_ = 0;
  bool tracking_ = false;
  std::deque<TrackedRequest> tracked_;
  std::map<int16_t, ApiVersionRange> advertised_;
  std::map<std::pair<int8_t, std::string>, int32_t> coordinators_;
  std::map<std::pair<int32_t, int16_t>, std::deque<Fault>> faults_;
  int64_t now_us_ = 0;
  Buffer decompressed_;
};

}  // namespace shim::mock
