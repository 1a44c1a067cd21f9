#include "cluster/error_policy.h"

#include <array>

namespace shim {
namespace {

constexpr bool kRefresh = true;

// Whatever either the Java client or librdkafka retries is retried, since other makes of broker
// choose their codes to suit those two.
// clang-format off
constexpr auto kPolicies = std::to_array<ErrorPolicy>({
    {Code::NoError,                            Action::Done,        Persisted::Yes},
    {Code::DuplicateSequenceNumber,            Action::Done,        Persisted::Yes},

    {Code::LocalTransport,                     Action::Retry,       Persisted::Possibly, kRefresh},
    {Code::LocalTimedOut,                      Action::Retry,       Persisted::Possibly, kRefresh},
    {Code::RequestTimedOut,                    Action::Retry,       Persisted::Possibly},
    {Code::NotEnoughReplicasAfterAppend,       Action::Retry,       Persisted::Possibly},
    {Code::InvalidMsg,                         Action::Retry,       Persisted::No},
    {Code::NotEnoughReplicas,                  Action::Retry,       Persisted::No},
    {Code::CoordinatorLoadInProgress,          Action::Retry,       Persisted::No},
    {Code::CoordinatorNotAvailable,            Action::Retry,       Persisted::No},
    {Code::NotCoordinator,                     Action::Retry,       Persisted::No},
    {Code::ConcurrentTransactions,             Action::Retry,       Persisted::No},
    {Code::UnknownLeaderEpoch,                 Action::Retry,       Persisted::No},
    {Code::ThrottlingQuotaExceeded,            Action::Retry,       Persisted::No},
    {Code::NotController,                      Action::Retry,       Persisted::No},
    {Code::OffsetNotAvailable,                 Action::Retry,       Persisted::No},
    {Code::UnstableOffsetCommit,               Action::Retry,       Persisted::No},
    {Code::FetchSessionIdNotFound,             Action::Retry,       Persisted::No},
    {Code::InvalidFetchSessionEpoch,           Action::Retry,       Persisted::No},
    {Code::KafkaStorageError,                  Action::Retry,       Persisted::No, kRefresh},
    {Code::NetworkException,                   Action::Retry,       Persisted::No, kRefresh},

    {Code::UnknownTopicOrPart,                 Action::Reroute,     Persisted::No, kRefresh},
    {Code::LeaderNotAvailable,                 Action::Reroute,     Persisted::No, kRefresh},
    {Code::NotLeaderForPartition,              Action::Reroute,     Persisted::No, kRefresh},
    {Code::ReplicaNotAvailable,                Action::Reroute,     Persisted::No, kRefresh},
    {Code::FencedLeaderEpoch,                  Action::Reroute,     Persisted::No, kRefresh},
    {Code::UnknownTopicId,                     Action::Reroute,     Persisted::No, kRefresh},
    {Code::InconsistentTopicId,                Action::Reroute,     Persisted::No, kRefresh},
    {Code::BrokerNotAvailable,                 Action::Reroute,     Persisted::No, kRefresh},
    {Code::ListenerNotFound,                   Action::Reroute,     Persisted::No, kRefresh},
    {Code::PreferredLeaderNotAvailable,        Action::Reroute,     Persisted::No, kRefresh},
    {Code::EligibleLeadersNotAvailable,        Action::Reroute,     Persisted::No, kRefresh},
    {Code::ElectionNotNeeded,                  Action::Reroute,     Persisted::No, kRefresh},

    {Code::MsgSizeTooLarge,                    Action::Split,       Persisted::No},
    {Code::RecordListTooLarge,                 Action::Split,       Persisted::No},

    {Code::InvalidRecord,                      Action::Isolate,     Persisted::No},
    {Code::InvalidTimestamp,                   Action::Isolate,     Persisted::No},

    {Code::OutOfOrderSequenceNumber,           Action::Resequence,  Persisted::No},
    {Code::UnknownProducerId,                  Action::Resequence,  Persisted::No},

    {Code::Unknown,                            Action::Fail,        Persisted::Possibly},
    {Code::TopicAuthorizationFailed,           Action::Fail,        Persisted::No, kRefresh},

    {Code::ClusterAuthorizationFailed,         Action::FailFatally, Persisted::No},
    {Code::TransactionalIdAuthorizationFailed, Action::FailFatally, Persisted::No},
    {Code::UnsupportedVersion,                 Action::FailFatally, Persisted::No},
    {Code::InvalidProducerIdMapping,           Action::FailFatally, Persisted::No},
    {Code::ProducerFenced,                     Action::FailFatally, Persisted::No},
});
// clang-format on

}  // namespace

ErrorPolicy produce_error_policy(Code code) {
  for (const ErrorPolicy& policy : kPolicies) {
    if (policy.code == code) return policy;
  }
  return {code, Action::Fail, Persisted::No};
}

bool may_follow_append(Code code) {
  return code == Code::NotLeaderForPartition || code == Code::UnknownTopicOrPart ||
         code == Code::KafkaStorageError;
}

}  // namespace shim
