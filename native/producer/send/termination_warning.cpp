#include "producer/send/termination_warning.h"

#include "producer/state/journal.h"

namespace shim {
namespace {

const Batch* oldest_unsettled_batch(const Topics& topics) {
  const Batch* oldest = nullptr;
  const auto consider = [&](const Batch& batch) {
    if (oldest == nullptr || batch.first_enqueued_at < oldest->first_enqueued_at) oldest = &batch;
  };
  for (const auto& topic : topics.all()) {
    if (!topic->waiting.empty()) consider(*topic->waiting.front().batch);
    for (const auto& partition : topic->partitions) {
      if (!partition->batches.empty()) consider(*partition->batches.front());
    }
  }
  return oldest;
}

std::string why_unsettled(const ProducerContext& context, const TimeoutCauses& causes,
                          const Batch& batch) {
  if (context.settings.transactional_id) return "The transaction was not committed";
  const bool was_waited_for = context.ending.phase == Ending::Phase::Draining ||
                              context.handles[batch.tickets.front().sender].has_given_up;
  if (!was_waited_for) return "queue.drain.timeout.ms is 0, so call rd_kafka_flush first";
  const std::string cause = causes.of_batch(batch);
  return cause.empty() ? "Time ran out" : cause;
}

}  // namespace

std::string termination_warning(const ProducerContext& context, const Topics& topics,
                                const TimeoutCauses& causes, bool promises_settle) {
  const Handles& handles = context.handles;
  const auto topic_of = [&](const Batch& batch) {
    return "topic \"" + topics[batch.topic_index].name + "\"";
  };
  Load lost{handles.waiting_sends(), 0};
  std::string reasons;
  // A spool keeps its unsettled messages for the next producer.
  if (!context.journal->keeps_messages()) {
    lost += handles.unsettled();
    if (const Batch* oldest = oldest_unsettled_batch(topics))
      reasons = ". The oldest is for " + topic_of(*oldest) + ": " +
                why_unsettled(context, causes, *oldest);
  }
  if (reasons.empty() && lost.messages > 0) reasons = ". They were waiting for room in the queue";

  // A delivered message is no loss, whether or not its report is read.
  Load failed;
  std::string first_failure;
  for (size_t id = 0; id < handles.size(); id++) {
    const auto reader = static_cast<HandleId>(id);
    handles[reader].inbox.for_each_failure([&](const Batch& batch) {
      batch.for_each_message([&](const Message& message, size_t /*index*/) {
        if (!is_unread(message.ticket, reader, promises_settle)) return;
        if (failed.messages == 0)
          first_failure = topic_of(batch) + ": " + code_text(batch.outcome.error);
        failed += load_of(message);
      });
    });
  }
  if (failed.messages > 0) {
    reasons += ". " + std::to_string(failed.messages) +
               " failed, and no poll served the report. The first was for " + first_failure;
  }
  lost += failed;
  if (lost.messages == 0) return "";
  return "Producer terminating with " + std::to_string(lost.messages) + " message(s) (" +
         std::to_string(lost.bytes) + " bytes) undelivered" + reasons;
}

}  // namespace shim
