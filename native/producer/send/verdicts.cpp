#include "producer/send/verdicts.h"

namespace shim {
namespace {

// JavaScript holds offsets and times as doubles, and must not be given rounded ones.
constexpr int64_t kExactInDouble = int64_t{1} << 53;

std::string describe(const Partition& partition, Code error) {
  return "Produce to " + partition.topic.name + " [" + std::to_string(partition.index) +
         "] failed: " + code_text(error);
}

// A refusal of an earlier producer's id, or of a batch that only its number keeps whole, is no
// reason to fail the batch: it can have a number of ours.
Action action_for(const Batch& batch, const ErrorPolicy& policy) {
  const bool is_about_number =
      policy.action == Action::Split || policy.code == Code::InvalidProducerEpoch ||
      policy.code == Code::InvalidProducerIdMapping || policy.code == Code::ProducerFenced;
  return batch.inherited && is_about_number ? Action::Resequence : policy.action;
}

}  // namespace

void Verdicts::apply(Partition& partition, Batch& batch, const ProduceResult& result) {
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
    // Without a number it can be no duplicate, so the answer proves nothing.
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
  if (appended) batch.outcome.persisted = Persisted::Possibly;

  switch (action_for(batch, policy)) {
    case Action::Retry:
    case Action::Reroute:
      retry(partition, batch, result, policy.action == Action::Retry || appended);
      return follow_hint(partition, result);
    case Action::Split:
      // A broker knows a duplicate only by its first and last sequence.
      if (batch.count() == 1 || (batch.has_sequence() && batch.possibly_persisted())) break;
      return backlog_.split(partition, batch);
    case Action::Resequence: {
      if (!batch.has_sequence()) break;
      const bool echo = Sequencer::refused(partition, batch, result.error);
      if (echo) return;
      // A transaction cannot change epoch midway.
      if (context_.settings.transactional_id &&
          !sequencer_.plan_restart(partition, result.log_start_offset)) {
        break;
      }
      return retry(partition, batch, result, true);
    }
    case Action::FailFatally:
      if (!context_.settings.idempotent) break;
      context_.raise_fatal(result.error == Code::ProducerFenced ? Code::LocalFenced : result.error,
                           describe(partition, result.error));
      break;
    default:
      break;
  }
  fail(partition, batch, result);
}

void Verdicts::succeed(Partition& partition, Batch& batch, const ProduceResult& result) {
  Topic& topic = partition.topic;
  Outcome& outcome = batch.outcome;
  const bool has_time =
      result.log_append_time_ms >= 0 && result.log_append_time_ms < kExactInDouble;
  // A duplicate is answered with a time even where the topic keeps the producer's.
  if (!batch.possibly_persisted()) topic.uses_log_append_time = has_time;
  if (topic.uses_log_append_time && has_time)
    outcome.log_append_time_ms = result.log_append_time_ms;
  if (result.error == Code::NoError && result.base_offset >= 0 &&
      result.base_offset <= kExactInDouble - batch.header.record_count) {
    outcome.base_offset = result.base_offset;
  }
  partition.last_refusal.clear();
  outcome.persisted = topic.settings.acks == 0 ? Persisted::Possibly : Persisted::Yes;
  if (batch.has_sequence()) sequencer_.acknowledged(partition, batch);
  backlog_.succeed(partition, batch);

  // The last of the pipelined requests may succeed while an earlier one awaits its retry. Retries
  // go singly, which also keeps the halves of a split batch in order.
  if (partition.requests_in_flight > 0) return;
  const bool retry_waits = !partition.batches.empty() && partition.batches.front()->attempts > 0;
  if (!retry_waits) partition.recovering = false;
}

void Verdicts::retry(Partition& partition, Batch& batch, const ProduceResult& result,
                     bool spend_retry) {
  if (spend_retry && batch.retries_spent++ >= context_.settings.retries_max) {
    return fail(partition, batch, result);
  }
  partition.last_refusal = describe(partition, result.error);
  if (!result.error_message.value_or("").empty())
    partition.last_refusal += ": " + result.error_message.value_or("");
  context_.debug(Debug::Message, "RETRY",
                 [&] { return describe(partition, result.error) + "; retrying"; });
  // Later batches of the same run must not push the oldest one's retry back.
  if (partition.batches.begin() != batch.position) return;
  partition.retry_at =
      context_.now + context_.settings.retry_backoff.after(batch.attempts, context_.random);
}

void Verdicts::fail(Partition& partition, Batch& batch, const ProduceResult& result) {
  Outcome& outcome = batch.outcome;
  outcome.detail = result.error_message.value_or("");
  for (const RecordError& culprit : result.record_errors) {
    if (culprit.record_index < 0 || culprit.record_index >= batch.header.record_count) continue;
    if (outcome.culprits.empty() && culprit.message) outcome.detail = *culprit.message;
    outcome.culprits.push_back(culprit.record_index);
  }
  std::ranges::sort(outcome.culprits);
  if (context_.settings.gapless) {
    context_.raise_fatal(Code::LocalGaplessGuarantee, describe(partition, result.error));
  }
  backlog_.fail(partition, batch,
                result.error == Code::LocalTimedOut ? Code::LocalMsgTimedOut : result.error);
}

void Verdicts::follow_hint(Partition& partition, const ProduceResult& result) {
  if (result.hint && result.hint->leader >= 0 &&
      result.hint->leader_epoch > partition.leader_epoch) {
    Metadata::set_leader(partition, result.hint->leader, result.hint->leader_epoch);
  }
}

}  // namespace shim
