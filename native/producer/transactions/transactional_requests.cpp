// The half of TransactionalSession that talks to the coordinators.
#include "producer/transactions/transactional_session.h"

namespace shim {
namespace {

// Version 5 of EndTxn and TxnOffsetCommit is what tells a broker that we speak version 2.
constexpr int16_t kClassicVersionMax = 4;
constexpr int16_t kVersion2 = 5;
constexpr int16_t kEpochBumpVersionMin = 3;

// The coordinator may have acted on the request, or may yet.
bool outcome_unknown(Code error) {
  return error == Code::LocalTransport || error == Code::LocalTimedOut || error == Code::Unknown ||
         error == Code::RequestTimedOut || error == Code::NetworkException ||
         error == Code::CoordinatorNotAvailable || error == Code::NotCoordinator;
}

}  // namespace

template <class Message>
Message TransactionalSession::stamped(Message message) const {
  message.transactional_id = context_.settings.transactional_id.value_or("");
  message.producer_id = identity_.id;
  message.producer_epoch = identity_.epoch;
  return message;
}

// Makes the next request, if one is due.
void TransactionalSession::proceed() {
  const bool adding = !current_.ended && !discarding_;
  const bool has_offsets = adding && !current_.offsets_to_send.empty();
  const bool needs_group =
      has_offsets && !version_2_ &&
      !current_.groups_added.contains(current_.offsets_to_send.front().group_id);
  const bool needs_partitions = adding && !current_.partitions_to_add.empty();
  const bool ending = !current_.ended && !current_.abort_refusal &&
                      (discarding_ || state_ == State::Committing) &&
                      !context_.has_unsettled_messages();

  if (renewal_ == Renewal::None && !needs_partitions && !needs_group) {
    if (has_offsets) return commit_offsets();
    if (!ending) return;
    if (!current_.open_on_broker && !current_.add_unanswered) return finish();
  }
  Link* link =
      coordinators_.reach(kTransactionCoordinator, context_.settings.transactional_id.value_or(""));
  if (link == nullptr) return;
  if (renewal_ != Renewal::None) return request_identity(*link);
  if (needs_partitions) return add_partitions(*link);
  if (needs_group) return add_group(*link);
  end(*link, !discarding_);
}

void TransactionalSession::request_identity(Link& link) {
  const auto renewed = [this] {
    renewal_ = Renewal::None;
    on_resume();
    coordinators_.schedule();
    context_.signal();
  };
  if (identity_.valid() && link.version_for(kInitProducerId).value_or(0) < kEpochBumpVersionMin) {
    if (renewal_ == Renewal::Wanted) return renewed();
    return context_.raise_fatal(
        Code::LocalUnsupportedFeature,
        "Recovering from a failed transactional message needs Kafka 2.5 or later");
  }
  auto message = stamped<InitProducerIdRequest>();
  message.transaction_timeout_ms = context_.settings.transaction_timeout_ms;
  const bool version_2 = link.transaction_version() >= 2 &&
                         link.version_for(kEndTxn) == kVersion2 &&
                         link.version_for(kTxnOffsetCommit) == kVersion2 &&
                         link.version_for(kProduce) == kProduce.version_max;
  coordinators_.call(link, std::move(message), kInitProducerId.version_max,
                     [this, renewed, version_2](Code error, const InitProducerIdResponse& reply) {
                       if (coordinator_reaction(error) == Reaction::Retry) return;
                       if (error != Code::NoError) return raise_fatal(kInitProducerId, error);
                       if (reply.producer_id < 0)
                         return raise_fatal(kInitProducerId, Code::LocalBadMsg);
                       identity_ = {reply.producer_id, reply.producer_epoch};
                       version_2_ = version_2;
                       renewed();
                     });
}

void TransactionalSession::add_partitions(Link& link) {
  auto message = stamped<AddPartitionsToTxnRequest>();
  for (const auto& [topic, index] : current_.partitions_to_add) {
    if (message.topics.empty() || message.topics.back().name != topic)
      message.topics.push_back({topic, {}});
    message.topics.back().partitions.push_back(index);
  }
  coordinators_.call(link, std::move(message), kAddPartitionsToTxn.version_max,
                     [this, asked = current_.partitions_to_add](Code error, const auto& /*reply*/) {
                       if (!added(kAddPartitionsToTxn, error)) return;
                       for (const auto& name : asked) current_.partitions_to_add.erase(name);
                       current_.partitions_added.insert(asked.begin(), asked.end());
                       on_resume();
                     });
}

void TransactionalSession::add_group(Link& link) {
  auto message = stamped<AddOffsetsToTxnRequest>();
  const std::string group = message.group_id = current_.offsets_to_send.front().group_id;
  coordinators_.call(link, std::move(message), kAddOffsetsToTxn.version_max,
                     [this, group](Code error, const auto& /*reply*/) {
                       if (added(kAddOffsetsToTxn, error)) current_.groups_added.insert(group);
                     });
}

bool TransactionalSession::added(const Api& api, Code error) {
  current_.open_on_broker |= error == Code::NoError;
  current_.add_unanswered |= outcome_unknown(error);
  return succeeded(api, error);
}

void TransactionalSession::commit_offsets() {
  const TxnOffsetCommitRequest& offsets = current_.offsets_to_send.front();
  Link* link = coordinators_.reach(kGroupCoordinator, offsets.group_id);
  if (link == nullptr) return;
  if (offsets.names_member() &&
      link->version_for(kTxnOffsetCommit).value_or(0) < TxnOffsetCommitRequest::kMemberFrom) {
    return context_.raise_fatal(
        Code::LocalUnsupportedFeature,
        "Fencing by group member needs Kafka 2.5 or later; on this broker, name only the group, "
        "with rd_kafka_consumer_group_metadata_new");
  }
  current_.open_on_broker = true;
  coordinators_.call(*link, stamped(offsets), version_2_ ? kVersion2 : kClassicVersionMax,
                     [this](Code error, const auto& /*reply*/) {
                       if (succeeded(kTxnOffsetCommit, error)) current_.offsets_to_send.pop_front();
                     });
}

void TransactionalSession::end(Link& link, bool commit) {
  auto message = stamped<EndTxnRequest>();
  message.commit = commit;
  current_.commit_sent |= commit;
  coordinators_.call(link, std::move(message), version_2_ ? kVersion2 : kClassicVersionMax,
                     [this, commit](Code error, const EndTxnResponse& reply) {
                       // The request to add partitions or a group, which got no reply, never opened
                       // the transaction.
                       if (!current_.open_on_broker && error == Code::InvalidTxnState)
                         return finish();
                       const Reaction reaction = coordinator_reaction(error);
                       current_.commit_unanswered |= commit && outcome_unknown(error);
                       // After an unanswered commit, a refusal no longer proves that nothing was
                       // committed.
                       if (reaction > Reaction::Retry && current_.commit_unanswered)
                         return raise_fatal(kEndTxn, error);
                       if (!commit && reaction == Reaction::Abort) {
                         current_.abort_refusal = {error, "The abort failed: " + code_text(error)};
                         return context_.signal();
                       }
                       if (succeeded(kEndTxn, error) && version_2_ && reply.producer_id >= 0) {
                         // The new epoch fences late requests and restarts the numbering.
                         identity_ = {reply.producer_id, reply.producer_epoch};
                         current_.reply_lost = current_.numbering_broken = false;
                       }
                       if (error == Code::NoError || reaction == Reaction::AbortAndRenew) finish();
                     });
}

// In the classic protocol, only a new epoch keeps a late request from acting on the next
// transaction.
void TransactionalSession::finish() {
  current_.ended = true;
  if (current_.reply_lost) renewal_ = Renewal::Wanted;
  if (std::exchange(identity_is_retired_, false) && !version_2_) renewal_ = Renewal::Wanted;
  if (current_.numbering_broken) renewal_ = Renewal::Required;
  coordinators_.schedule();
  context_.signal();
}

bool TransactionalSession::succeeded(const Api& api, Code error) {
  const Reaction reaction = coordinator_reaction(error);
  if (error == Code::LocalTransport || error == Code::LocalTimedOut) reply_lost();
  if (reaction == Reaction::Fatal || (reaction > Reaction::Retry && renewal_ != Renewal::None)) {
    raise_fatal(api, error);
  } else if (reaction > Reaction::Retry) {
    current_.numbering_broken |= reaction == Reaction::AbortAndRenew;
    require_abort({error, std::string(api.name) + " failed: " + code_text(error)});
  }
  return reaction == Reaction::Done;
}

void TransactionalSession::raise_fatal(const Api& api, Code error) {
  const bool fenced = error == Code::ProducerFenced || error == Code::InvalidProducerEpoch;
  std::string text = std::string(api.name) + " failed: " + code_text(error);
  if (fenced) text += "; a newer producer has this transactional.id, or the transaction timed out";
  if (error == Code::InvalidTxnState) text += "; it may have outlived transaction.timeout.ms";
  if (current_.commit_unanswered && !current_.ended)
    text += "; whether the transaction was committed is unknown";
  context_.raise_fatal(fenced ? Code::LocalFenced : error, std::move(text));
}

}  // namespace shim
