#include "mock/coordinator.h"

namespace shim::mock {
namespace {

constexpr int32_t kTimeoutMsMax = 15 * 60 * 1000;
// The highest epoch is reserved for the markers that fence a producer at this epoch.
constexpr int16_t kLastEpoch = INT16_MAX - 1;

}  // namespace

ProducerIdentity Coordinator::successor(ProducerIdentity producer) {
  if (!producer.valid()) return {next_producer_id_++, first_epoch_};
  if (producer.epoch >= kLastEpoch) return {next_producer_id_++, 0};
  return {producer.id, static_cast<int16_t>(producer.epoch + 1)};
}

Coordinator::Answer Coordinator::init_producer(const InitProducerIdRequest& request) {
  const ProducerIdentity claimed{request.producer_id, request.producer_epoch};
  if ((claimed.id == -1) != (claimed.epoch == -1)) return {Code::InvalidRequest};
  if (!request.transactional_id) return {Code::NoError, successor({})};
  if (request.transactional_id->empty()) return {Code::InvalidRequest};
  if (request.transaction_timeout_ms <= 0 || request.transaction_timeout_ms > kTimeoutMsMax) {
    return {Code::InvalidTransactionTimeout};
  }
  Transaction& transaction = transactions_[*request.transactional_id];
  const bool resumes = claimed.valid() && transaction.producer.valid();
  const bool repeats = resumes && claimed == transaction.bumped_from;
  if (resumes && !repeats && claimed != transaction.producer) return {Code::ProducerFenced};
  if (transaction.state == State::Ongoing) {
    fence(*request.transactional_id);
    return {Code::ConcurrentTransactions};
  }
  if (!repeats) {
    transaction.bumped_from = resumes ? claimed : ProducerIdentity{};
    transaction.producer = successor(transaction.producer);
  }
  transaction.state = State::Empty;
  transaction.timeout_ms = request.transaction_timeout_ms;
  return {Code::NoError, transaction.producer};
}

Code Coordinator::check(const Claim& claim) const {
  const auto found = transactions_.find(claim.transactional_id);
  if (found == transactions_.end() || found->second.producer.id != claim.producer.id) {
    return Code::InvalidProducerIdMapping;
  }
  return found->second.producer == claim.producer ? Code::NoError : Code::ProducerFenced;
}

Coordinator::Transaction& Coordinator::begin(const Claim& claim) {
  Transaction& transaction = transactions_.at(claim.transactional_id);
  if (transaction.state != State::Ongoing) {
    transaction.state = State::Ongoing;
    transaction.bumped_from = {};
    transaction.deadline_us = now_us_ + int64_t{transaction.timeout_ms} * 1000;
    deadlines_.emplace(transaction.deadline_us, claim.transactional_id);
  }
  return transaction;
}

Code Coordinator::join_partition(const Claim& claim, const TopicPartition& partition,
                                 Joining joining) {
  if (const Code error = check(claim); error != Code::NoError) return error;
  if (joining == Joining::Add) begin(claim).partitions.insert(partition);
  const bool joined = transactions_.at(claim.transactional_id).partitions.contains(partition);
  return joined ? Code::NoError : Code::TransactionAbortable;
}

Code Coordinator::join_group(const Claim& claim, const std::string& group_id, Joining joining) {
  if (const Code error = check(claim); error != Code::NoError) return error;
  if (joining == Joining::Add) begin(claim).offsets_by_group.try_emplace(group_id);
  const bool joined = transactions_.at(claim.transactional_id).offsets_by_group.contains(group_id);
  return joined ? Code::NoError : Code::TransactionAbortable;
}

Code Coordinator::stage_offsets(const TxnOffsetCommitRequest& request, Joining joining) {
  const Claim claim{request.transactional_id, {request.producer_id, request.producer_epoch}};
  if (const Code error = join_group(claim, request.group_id, joining); error != Code::NoError) {
    return error;
  }
  Offsets& staged = transactions_.at(request.transactional_id).offsets_by_group[request.group_id];
  for (const auto& topic : request.topics) {
    for (const CommittedOffset& partition : topic.partitions) {
      staged[{topic.name, partition.index}] = partition.offset;
    }
  }
  return Code::NoError;
}

void Coordinator::finish(const std::string& transactional_id, bool commit, bool bump) {
  Transaction& transaction = transactions_.at(transactional_id);
  ProducerIdentity marked = transaction.producer;
  if (bump) {
    if (marked.epoch < INT16_MAX) marked.epoch++;
    transaction.bumped_from = transaction.producer;
    transaction.producer = successor(transaction.producer);
  }
  for (const auto& [name, index] : std::exchange(transaction.partitions, {})) {
    if (Partition* partition = topics_.find(name, index)) {
      partition->log->append_marker(marked, commit);
    }
  }
  for (const auto& [group_id, offsets] : std::exchange(transaction.offsets_by_group, {})) {
    if (!commit) break;
    for (const auto& [partition, offset] : offsets)
      committed_by_group_[group_id][partition] = offset;
  }
  transaction.state = commit ? State::Committed : State::Aborted;
  deadlines_.erase({transaction.deadline_us, transactional_id});
}

void Coordinator::fence(const std::string& transactional_id) {
  finish(transactional_id, false, true);
  // Under the classic protocol a fenced producer cannot resume with its old epoch.
  if (!version2_) transactions_.at(transactional_id).bumped_from = {};
}

Code Coordinator::end_classic(const Claim& claim, bool commit) {
  if (const Code error = check(claim); error != Code::NoError) return error;
  const Transaction& transaction = transactions_.at(claim.transactional_id);
  if (transaction.state == State::Ongoing) finish(claim.transactional_id, commit, false);
  const State wanted = commit ? State::Committed : State::Aborted;
  return transaction.state == wanted ? Code::NoError : Code::InvalidTxnState;
}

Coordinator::Answer Coordinator::end_with_bump(const Claim& claim, bool commit) {
  const auto found = transactions_.find(claim.transactional_id);
  if (found == transactions_.end()) return {Code::InvalidProducerIdMapping};
  const Transaction& transaction = found->second;
  const bool repeats = claim.producer.valid() && claim.producer == transaction.bumped_from &&
                       transaction.state != State::Empty;
  if (!repeats) {
    if (const Code error = check(claim); error != Code::NoError) return {error};
    // An abort needs no open transaction: the epoch bump fences requests that are still on their
    // way.
    if (commit && transaction.state != State::Ongoing) return {Code::InvalidTxnState};
    finish(claim.transactional_id, commit, true);
  }
  if (commit != (transaction.state == State::Committed)) return {Code::InvalidTxnState};
  return {Code::NoError, transaction.producer};
}

void Coordinator::advance(int64_t now_us) {
  now_us_ = now_us;
  while (!deadlines_.empty() && deadlines_.begin()->first <= now_us) {
    fence(std::string(deadlines_.begin()->second));
  }
}

std::optional<int64_t> Coordinator::committed_offset(const std::string& group_id,
                                                     const TopicPartition& partition) const {
  const auto group = committed_by_group_.find(group_id);
  if (group == committed_by_group_.end()) return std::nullopt;
  const auto offset = group->second.find(partition);
  return offset == group->second.end() ? std::nullopt : std::optional(offset->second);
}

}  // namespace shim::mock
