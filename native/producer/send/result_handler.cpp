#include "producer/send/result_handler.h"

#include "producer/send/storage_proof.h"

namespace shim {
namespace {

// JavaScript keeps offsets and times as doubles, which would round larger numbers.
constexpr int64_t kExactInDouble = int64_t{1} << 53;

std::string describe(const Partition& partition, Code error) {
  return "Produce to " + partition.name() + " failed: " + code_text(error);
}

std::string describe_in_full(const Partition& partition, const ProduceResult& result) {
  const std::string words = result.error_message.value_or("");
  return describe(partition, result.error) + (words.empty() ? "" : ": " + words);
}

// The records that the broker blames, in order. Indexes that make no sense are left out.
std::vector<int32_t> culprits_of(const Batch& batch, const ProduceResult& result) {
  std::set<int32_t> culprits;
  for (const RecordError& named : result.record_errors) {
    if (named.record_index >= 0 && named.record_index < batch.header.record_count)
      culprits.insert(named.record_index);
  }
  return {culprits.begin(), culprits.end()};
}

// The broker's error text: that of the first blamed record, or else that of the batch.
std::string detail_of(const ProduceResult& result) {
  if (!result.record_errors.empty() && result.record_errors.front().message)
    return result.record_errors.front().message.value_or("");
  return result.error_message.value_or("");
}

}  // namespace

void ResultHandler::handle(Partition& partition, Batch& batch, const ProduceResult& result) {
  SHIM_ASSERT(batch.state == Batch::State::InFlight || batch.state == Batch::State::Settled);
  const ErrorPolicy policy = produce_error_policy(result.error);
  if (policy.refresh_metadata) metadata_.refresh(partition.topic);
  if (policy.action != Action::Done) {
    partition.recovering = true;
    partition.sequencing.pipelining_until = 0;
  }
  if (result.error == Code::LocalTransport || result.error == Code::LocalTimedOut)
    sequencer_.note_unanswered(partition);
  if (batch.state == Batch::State::Settled) return follow_hint(partition, result);
  batch.state = Batch::State::Ready;
  if (result.error == Code::DuplicateSequenceNumber && !batch.has_sequence()) {
    // A batch without a sequence number cannot be a duplicate, so this answer does not prove that
    // the batch is stored.
    batch.outcome.persisted = Persisted::Possibly;
    return fail(partition, batch, result);
  }
  if (policy.action == Action::Done) {
    if (!Sequencer::mistaken_for_deleted(partition, result.base_offset))
      return succeed(partition, batch, result);
    return fail(partition, batch, {.error = Code::OutOfOrderSequenceNumber});
  }

  const bool appended = policy.persisted == Persisted::Possibly ||
                        (may_follow_append(result.error) && result.names_offset());
  if (appended) batch.note_possibly_persisted();
  // A retry would be refused for ever, and a split would give the changed bytes a valid checksum.
  if (result.error == Code::InvalidMsg && batch.has_changed_loan()) {
    const char* cause = "A borrowed payload in its batch was changed before its report";
    return fail(partition, batch, {.error = result.error, .error_message = cause});
  }

  switch (action_for(batch, result, policy.action)) {
    case Action::Retry:
    case Action::Reroute:
      batch.was_called_corrupt |= result.error == Code::InvalidMsg;
      retry(partition, batch, result, policy.action == Action::Retry || appended);
      return follow_hint(partition, result);
    case Action::Split:
      PartitionQueues::lower_size_limit(partition.topic, batch);
      return queues_.halve(partition, batch);
    case Action::Isolate:
      return isolate(partition, batch, result);
    case Action::Resequence:
      return resequence(partition, batch, result);
    case Action::FailFatally:
      context_.raise_fatal(result.error == Code::ProducerFenced ? Code::LocalFenced : result.error,
                           describe(partition, result.error));
      [[fallthrough]];
    default:
      return fail(partition, batch, result);
  }
}

// Fits an error's usual action to the batch and the settings.
Action ResultHandler::action_for(const Batch& batch, const ProduceResult& result,
                                 Action usual) const {
  const Settings& settings = context_.settings;
  if (sequencer_.is_mended_by_renumbering(batch, result.error)) return Action::Resequence;
  // Before Kafka 2.4 an invalid record is called corrupt. Real corruption would not happen twice.
  if (result.error == Code::InvalidMsg && !result.has_record_errors && batch.was_called_corrupt)
    usual = Action::Isolate;
  switch (usual) {
    case Action::Isolate:
      // One failed record ends a transaction, or a gapless producer, so the others are not sent.
      if (settings.transactional_id || settings.gapless) return Action::Fail;
      [[fallthrough]];
    case Action::Split:
      if (batch.count() == 1) return Action::Fail;
      // A broker recognises a duplicate only by its first and last sequence. So if the batch may be
      // stored, its pieces would not be recognised.
      if (!batch.sequence_status.in_doubt) return usual;
      return sequencer_.prefers_repeat_to_failure() ? Action::Resequence : Action::Fail;
    case Action::Resequence:
      return batch.has_sequence() ? usual : Action::Fail;
    case Action::FailFatally:
      return settings.idempotence == Idempotence::On ? usual : Action::Fail;
    default:
      return usual;
  }
}

void ResultHandler::isolate(Partition& partition, Batch& batch, const ProduceResult& result) {
  const std::vector<int32_t> culprits = culprits_of(batch, result);
  if (culprits.empty()) return queues_.halve(partition, batch);
  Batch& invalid =
      culprits.size() == batch.count() ? batch : queues_.separate(partition, batch, culprits);
  invalid.outcome.detail = detail_of(result);
  queues_.fail(partition, invalid, result.error);
}

void ResultHandler::resequence(Partition& partition, Batch& batch, const ProduceResult& result) {
  if (result.error == Code::OutOfOrderSequenceNumber && batch.sequence_status.proven_offset)
    return succeed_by_proof(partition, batch);
  if (sequencer_.refused(partition, batch, result.error)) return;
  // A transaction cannot change epoch midway.
  if (context_.settings.transactional_id &&
      !sequencer_.plan_restart(partition, result.log_start_offset)) {
    return fail(partition, batch, result);
  }
  retry(partition, batch, result, context_.settings.idempotence == Idempotence::On);
}

void ResultHandler::succeed_by_proof(Partition& partition, Batch& batch) {
  batch.outcome.base_offset = batch.sequence_status.proven_offset.value_or(kNoOffset);
  batch.outcome.persisted = Persisted::Yes;
  queues_.succeed(partition, batch);
}

void ResultHandler::succeed(Partition& partition, Batch& batch, const ProduceResult& result) {
  Topic& topic = partition.topic;
  Outcome& outcome = batch.outcome;
  const bool has_time =
      result.log_append_time_ms >= 0 && result.log_append_time_ms < kExactInDouble;
  // A broker answers a duplicate with an append time even if the topic uses create time. So only a
  // batch that cannot be a duplicate shows which time the topic uses.
  if (!batch.possibly_persisted()) topic.uses_log_append_time = has_time;
  if (topic.uses_log_append_time && has_time)
    outcome.log_append_time_ms = result.log_append_time_ms;
  if (result.error == Code::NoError && result.base_offset >= 0 &&
      result.base_offset <= kExactInDouble - batch.header.record_count) {
    outcome.base_offset = result.base_offset;
  }
  partition.last_refusal.clear();
  outcome.persisted = batch.expects_reply ? Persisted::Yes : Persisted::Possibly;
  if (batch.has_sequence()) sequencer_.acknowledged(partition, batch, result.base_offset);
  for (auto next = partition.batches.begin(); next != batch.position;) {
    Batch& earlier = **next++;
    // A proven batch is normally still retried, to learn its offset and append time. With a spool
    // it settles now, as the spool does not store the proof.
    const bool needs_no_retry =
        earlier.sequence_status.awaits_proof || context_.journal->keeps_messages();
    if (needs_no_retry && earlier.sequence_status.proven_offset)
      succeed_by_proof(partition, earlier);
  }
  queues_.succeed(partition, batch);

  // The last of the pipelined requests may succeed while an earlier batch awaits its retry, so
  // recovery goes on until no retry waits. Retries go one at a time, which also keeps the halves of
  // a split batch in order.
  if (partition.requests_in_flight > 0) return;
  const bool retry_waits = !partition.batches.empty() && partition.batches.front()->attempts > 0;
  if (!retry_waits) partition.recovering = false;
}

void ResultHandler::retry(Partition& partition, Batch& batch, const ProduceResult& result,
                          bool spend_retry) {
  if (spend_retry && !context_.journal->keeps_messages() &&
      batch.retries_spent++ >= context_.settings.retries_max) {
    return fail(partition, batch, result);
  }
  back_off(partition, batch, result);
}

void ResultHandler::back_off(Partition& partition, Batch& batch, const ProduceResult& result) {
  partition.last_refusal = describe_in_full(partition, result);
  context_.debug(Debug::Message, "RETRY",
                 [&] { return describe(partition, result.error) + "; retrying"; });
  // Only the oldest batch sets the backoff. The failures of later batches must not postpone its
  // retry.
  if (storage_proof::first_to_send(partition) != batch.position) return;
  partition.retry_at =
      context_.now + context_.settings.retry_backoff.after(batch.attempts, context_.random);
}

void ResultHandler::fail(Partition& partition, Batch& batch, const ProduceResult& result) {
  if (context_.journal->keeps(partition, {result.error, describe_in_full(partition, result)})) {
    // A spooled message keeps its codec whatever the next producer sets, so it could never be sent.
    if (result.error == Code::UnsupportedCompressionType) {
      batch.compressed.clear();
      batch.header.codec = Codec::None;
    }
    return back_off(partition, batch, result);
  }
  batch.outcome.detail = detail_of(result);
  batch.outcome.culprits = culprits_of(batch, result);
  if (context_.settings.gapless) {
    context_.raise_fatal(Code::LocalGaplessGuarantee, describe(partition, result.error));
  }
  queues_.fail(partition, batch,
               result.error == Code::LocalTimedOut ? Code::LocalMsgTimedOut : result.error);
}

void ResultHandler::follow_hint(Partition& partition, const ProduceResult& result) {
  if (result.hint && result.hint->leader >= 0 &&
      result.hint->leader_epoch > partition.leader_epoch) {
    metadata_.set_leader(partition, result.hint->leader, result.hint->leader_epoch);
  }
}

}  // namespace shim
