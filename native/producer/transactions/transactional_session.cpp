#include "producer/transactions/transactional_session.h"

namespace shim {
namespace {

using Kind = TransactionResult::Kind;

// The classic protocol's last Produce version. A newer version would switch the broker to version
// 2.
constexpr int16_t kClassicProduceVersionMax = 11;

// These errors also come when another producer has taken over the transactional id, which only the
// coordinator can confirm.
bool may_be_fenced(Code cause) {
  return cause == Code::InvalidProducerEpoch || cause == Code::InvalidTxnState;
}

}  // namespace

TransactionalSession::TransactionalSession(Context& context, Cluster& cluster)
    : Session(context),
      coordinators_(
          context, cluster, [this] { proceed(); },
          [this](Code error) { succeeded(kFindCoordinator, error); }) {
  enter(State::Uninitialised);
}

void TransactionalSession::enter(State state) {
  state_ = state;
  if (state == State::Ready) current_ = {};
  discarding_ = state == State::Aborting || current_.abort_cause;
  refusal_ = state == State::Open && !discarding_ ? Code::NoError : Code::LocalState;
  context_.debug(Debug::Eos, "TXNSTATE",
                 [&] { return std::string("Transaction state: ") + state_name(); });
  coordinators_.schedule();
  context_.signal();
}

const char* TransactionalSession::state_name() const {
  if (context_.fatal) return "FatalError";
  if (current_.abort_cause && state_ != State::Aborting) return "AbortableError";
  constexpr std::array kNames{
      "Init", "WaitPID", "Ready", "InTransaction", "CommittingTransaction", "AbortingTransaction"};
  return kNames.at(static_cast<size_t>(state_));
}

TransactionalSession::Answer TransactionalSession::failure_so_far() const {
  if (context_.fatal) return TransactionResult{context_.fatal, Kind::Fatal};
  if (current_.abort_cause) return TransactionResult{current_.abort_cause, Kind::RequiresAbort};
  return std::nullopt;
}

TransactionalSession::Answer TransactionalSession::refuse(const char* call) const {
  if (context_.fatal) return failure_so_far();
  constexpr std::array kReasons{"transactions have not been initialised",
                                "an earlier init_transactions has not finished; call it again",
                                "transactions are initialised and none is open",
                                "a transaction is open",
                                "an earlier commit has not finished; call it again",
                                "an earlier abort has not finished; call it again"};
  const std::string reason = current_.abort_cause ? "the transaction has failed and must be aborted"
                                                  : kReasons.at(static_cast<size_t>(state_));
  return TransactionResult{{Code::LocalState, std::string("Cannot ") + call + ": " + reason},
                           current_.abort_cause ? Kind::RequiresAbort : Kind::Plain};
}

TransactionalSession::Answer TransactionalSession::init() {
  if (state_ == State::Uninitialised) {
    renewal_ = Renewal::Required;
    enter(State::Initialising);
  }
  if (state_ != State::Initialising || context_.fatal) return refuse("initialise");
  if (renewal_ != Renewal::None) return std::nullopt;
  enter(State::Ready);
  return TransactionResult{};
}

TransactionalSession::Answer TransactionalSession::begin() {
  if (state_ != State::Ready || context_.fatal) return refuse("begin");
  enter(State::Open);
  return TransactionResult{};
}

TransactionalSession::Answer TransactionalSession::send_offsets(TxnOffsetCommitRequest offsets) {
  if (state_ != State::Open) return refuse("send offsets");
  if (Answer failure = failure_so_far()) return failure;
  if (!offsets.topics.empty()) current_.offsets_to_send.push_back(std::move(offsets));
  coordinators_.schedule();
  return std::nullopt;
}

TransactionalSession::Answer TransactionalSession::offsets_sent() {
  if (Answer failure = failure_so_far()) return failure;
  if (state_ != State::Open && state_ != State::Committing) return refuse("send offsets");
  if (!current_.offsets_to_send.empty()) return std::nullopt;
  return TransactionResult{};
}

TransactionalSession::Answer TransactionalSession::commit() {
  if (state_ == State::Open) enter(State::Committing);
  if (state_ != State::Committing) return refuse("commit");
  if (current_.ended && !current_.abort_cause) {
    enter(State::Ready);
    return TransactionResult{};
  }
  const bool must_ask_coordinator =
      (!current_.ended && !current_.abort_refusal) || renewal_ != Renewal::None;
  if (!context_.fatal && may_be_fenced(current_.abort_cause.code) && must_ask_coordinator)
    return std::nullopt;
  return failure_so_far();
}

TransactionalSession::Answer TransactionalSession::abort() {
  const bool committed = current_.commit_sent || current_.ended;
  if (state_ == State::Open ||
      (state_ == State::Committing && (!committed || current_.abort_cause))) {
    current_.abort_refusal = {};
    enter(State::Aborting);
  }
  if (state_ != State::Aborting || context_.fatal) return refuse("abort");
  if (current_.abort_refusal) {
    coordinators_.schedule();
    return TransactionResult{std::exchange(current_.abort_refusal, {}), Kind::RequiresAbort};
  }
  if (!current_.ended || renewal_ == Renewal::Required) return std::nullopt;
  enter(State::Ready);
  return TransactionResult{};
}

// The abort starts at once, so that read-committed consumers need not wait for the caller's abort.
void TransactionalSession::require_abort(Failure cause) {
  if (discarding_ || context_.fatal) return;
  context_.log(kLogError, "TXNERR", "The transaction must be aborted: " + cause.text);
  current_.abort_cause = std::move(cause);
  enter(state_);
}

bool TransactionalSession::admits(Partition& partition) {
  if (renewal_ != Renewal::None) return false;
  if (version_2_) {
    current_.open_on_broker = true;
    return true;
  }
  Transaction::PartitionName name{partition.topic.name, partition.index};
  if (current_.partitions_added.contains(name)) return true;
  current_.partitions_to_add.insert(std::move(name));
  coordinators_.schedule();
  return false;
}

void TransactionalSession::renew_identity() {
  current_.numbering_broken = true;
  require_abort({Code::OutOfOrderSequenceNumber, "A partition's sequence numbers have a gap"});
}

void TransactionalSession::batch_failed(const Batch& batch) {
  current_.numbering_broken |= batch.has_sequence();
  const Outcome& outcome = batch.outcome;
  require_abort({outcome.error, std::to_string(batch.count()) +
                                    " message(s) failed: " + code_text(outcome.error) +
                                    (outcome.detail.empty() ? "" : ": " + outcome.detail)});
}

void TransactionalSession::waiting_send_failed(Code error) {
  if (state_ != State::Open) return;
  require_abort({error, "A message that waited for room failed: " + code_text(error)});
}

int16_t TransactionalSession::produce_version_max() const {
  return version_2_ ? kProduce.version_max : kClassicProduceVersionMax;
}

}  // namespace shim
