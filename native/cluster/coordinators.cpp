#include "cluster/coordinators.h"

namespace shim {
namespace {

// The previous transaction's markers take a moment, so this error is routine and brief.
constexpr Micros kConcurrentRetryAfter = 5 * kMillisecond;

bool coordinator_may_have_moved(Code code) {
  return code == Code::CoordinatorNotAvailable || code == Code::NotCoordinator ||
         code == Code::LocalTransport || code == Code::LocalTimedOut;
}

}  // namespace

Reaction coordinator_reaction(Code code) {
  if (coordinator_may_have_moved(code)) return Reaction::Retry;
  switch (code) {
    case Code::NoError:
      return Reaction::Done;
    case Code::Unknown:
    case Code::UnknownTopicOrPart:
    case Code::RequestTimedOut:
    case Code::NetworkException:
    case Code::CoordinatorLoadInProgress:
    case Code::NotEnoughReplicas:
    case Code::ConcurrentTransactions:
    case Code::OperationNotAttempted:
      return Reaction::Retry;
    case Code::UnknownProducerId:
    case Code::InvalidProducerIdMapping:
      return Reaction::AbortAndRenew;
    case Code::InvalidProducerEpoch:
    case Code::ProducerFenced:
    case Code::InvalidTxnState:
    case Code::TransactionalIdAuthorizationFailed:
    case Code::ClusterAuthorizationFailed:
    case Code::UnsupportedVersion:
    case Code::LocalUnsupportedFeature:
      return Reaction::Fatal;
    default:
      return Reaction::Abort;
  }
}

Coordinators::Coordinators(Context& context, Cluster& cluster, std::function<void()> proceed,
                           std::function<void(Code)> refused)
    : context_(context),
      cluster_(cluster),
      refused_(std::move(refused)),
      timer_(context.timers, [this, proceed = std::move(proceed)] {
        if (!busy_ && !context_.fatal) proceed();
      }) {
  cluster.on_change.emplace_back([this](Link& /*link*/) { schedule(); });
}

// The gravest of the partitions' errors.
Code Coordinators::error_of(const PartitionErrorsResponse& reply) {
  Code gravest = reply.topics.empty() ? Code::Unknown : Code::NoError;
  for (const auto& topic : reply.topics) {
    for (const PartitionError& partition : topic.partitions) {
      const bool graver = coordinator_reaction(partition.error) > coordinator_reaction(gravest);
      if (graver || (gravest == Code::OperationNotAttempted && partition.error != Code::NoError)) {
        gravest = partition.error;
      }
    }
  }
  return gravest;
}

Link* Coordinators::reach(int8_t key_type, const std::string& key) {
  Found& found = found_.at(static_cast<size_t>(key_type));
  if (found.link != nullptr && found.key == key) {
    Link& link = *found.link;
    if (link.is_up()) return &link;
    if (!std::exchange(found.tried, true) || !link.is_unhealthy()) {
      link.demand();
      // The coordinator may be gone for good, so FindCoordinator is sent again after a backoff.
      if (link.is_unhealthy()) pause(context_.settings.retry_backoff);
      return nullptr;
    }
  }
  find(key_type, key);
  return nullptr;
}

void Coordinators::find(int8_t key_type, const std::string& key) {
  Link* link = cluster_.any_link();
  if (link == nullptr) return;
  call(*link, FindCoordinatorRequest{key, key_type}, kFindCoordinator.version_max,
       [this, key_type, key](Code error, const FindCoordinatorResponse& reply) {
         Link* coordinator = error == Code::NoError ? cluster_.learn(reply.coordinator) : nullptr;
         found_.at(static_cast<size_t>(key_type)) = {key, coordinator};
         if (coordinator_reaction(error) > Reaction::Retry) return refused_(error);
         if (coordinator == nullptr && error == Code::NoError)
           finish(kFindCoordinator, Code::CoordinatorNotAvailable);
       });
}

std::string Coordinators::wait_reason() const {
  for (const Found& found : found_) {
    if (found.link != nullptr && found.link->is_unhealthy()) return found.link->wait_reason();
  }
  return last_failure_;
}

void Coordinators::pause(const Backoff& backoff) {
  retry_at_ = context_.now + backoff.after(++failures_, context_.random);
  schedule();
}

void Coordinators::finish(const Api& api, Code error) {
  busy_ = false;
  context_.debug(Debug::Eos, "TXN",
                 [&] { return std::string(api.name) + ": " + code_text(error); });
  if (coordinator_may_have_moved(error)) found_ = {};
  if (error != Code::NoError) {
    last_failure_ = std::string(api.name) + " failed: " + code_text(error);
    Backoff backoff = context_.settings.retry_backoff;
    if (error == Code::ConcurrentTransactions) backoff.first = kConcurrentRetryAfter;
    pause(backoff);
  } else if (api.key != kFindCoordinator.key) {
    failures_ = 0;
    last_failure_.clear();
  }
  schedule();
  context_.signal();
}

}  // namespace shim
