#include "producer/spool/spool.h"

namespace shim::spool {
namespace {

// This many messages without a key share a partition that is chosen late.
constexpr Serial kStickyRun = 1024;

int64_t count_of(const Ranges& ranges) {
  int64_t count = 0;
  for (const Range range : ranges) count += range.size();
  return count;
}

// Only a promise hears of a message that stays, as any other report would say that it has failed.
void report_only_awaited(Batch& batch) {
  for (Ticket& ticket : batch.tickets) {
    if (!has_flag(ticket, Ticket::kAwaited)) ticket.flags &= ~kRoutingFlags;
  }
  batch.mixed = true;
}

}  // namespace

Spool::Spool(const Host& host, Contents contents)
    : host_(host), context_(host.context), store_(context_, std::move(contents), [this] {
        if (context_.settings.spool.sync_interval == 0) host_.session.on_resume();
      }) {
  announce();
}

// A broker that has forgotten a producer takes its batches as new, and no reply shows that.
void Spool::announce() {
  const int64_t count = count_of(store_.contents().segments.unsettled());
  if (count == 0) return;
  std::string text = "Sending " + std::to_string(count) + " message(s) from the spool " +
                     store_.contents().disk->path_of("");
  if (context_.settings.idempotence == Idempotence::Off) {
    text += ". Without idempotence, any that were in flight may repeat";
  } else if (feeder_.messages_numbered() > 0) {
    text += ". " + std::to_string(feeder_.messages_numbered()) +
            " were in flight, and repeat only if the broker has forgotten their producer id";
  }
  context_.log(kLogInfo, "SPOOL", text);
}

Code Spool::refusal(const Record& record, bool needs_room) const {
  return store_.refusal(record.content_size(), needs_room);
}

Code Spool::submit(Arrival& arrival, int64_t wall_clock_ms, bool& accepted) {
  auto& [topic, message] = arrival;
  const Ticket& ticket = message.ticket;
  const bool asks_partitioner = has_flag(ticket, Ticket::kAskPartitioner);
  if (message.partition == kUnassignedPartition && topic->partition_count > 0 && !asks_partitioner)
    message.partition = host_.intake.choose_partition(*topic, message.record.key);
  const StoredMessage stored{.topic = topic->name,
                             .partitioner = topic->settings.partitioner,
                             .partition = message.partition,
                             .asks_partitioner = asks_partitioner,
                             .timestamp_ms = message.timestamp_ms,
                             .accepted_at_ms = wall_clock_ms,
                             .timeout_ms = topic->settings.message_timeout / kMillisecond,
                             .opaque = opaque_of(ticket),
                             .record = message.record,
                             .sender = ticket.sender,
                             .ticket_flags = ticket.flags,
                             .accepted_at = message.enqueued_at};
  Position position;
  if (const Code refusal = store_.append(stored, position); refusal != Code::NoError)
    return refusal;
  accepted = true;
  message.serial = position.serial();
  feeder_.accept(arrival, position);
  return Code::NoError;
}

std::optional<double> Spool::opaque_of(const Ticket& ticket) {
  if (has_flag(ticket, Ticket::kTokenIsSlot)) return std::exchange(opaques_[ticket.sender], {});
  if (has_flag(ticket, Ticket::kOpaqueIsNull | Ticket::kOpaqueIsUndefined)) return std::nullopt;
  return ticket.token;
}

// It leaves nothing to chance, so that a restart puts no message behind later ones.
int32_t Spool::late_partition(const Topic& topic, const Message& message) const {
  const int32_t chosen =
      partition_for_key(topic.settings.partitioner, message.record.key, topic.partition_count);
  if (chosen >= 0) return chosen;
  const bool sticks = chosen == kStickyPartition && context_.settings.sticky_linger > 0;
  return static_cast<int32_t>(Random(sticks ? message.serial / kStickyRun : message.serial)
                                  .below(static_cast<uint32_t>(topic.partition_count)));
}

bool Spool::may_send(const Partition& partition, Batch& batch) {
  if (!batch.has_sequence()) return true;
  if (batch.number_receipt == 0) {
    batch.number_receipt =
        store_.number({ranges_of(batch.serials),
                       {partition.index, batch.header.producer, batch.header.base_sequence,
                        partition.topic.id, host_.metadata.cluster_id().value_or("")}});
  }
  return store_.is_safe(batch.number_receipt);
}

// In another cluster the id may be another producer's, or our own, whose batches would then pass
// for duplicates of these. A cluster that was made anew may have kept its name.
bool Spool::is_recognisable(const Partition& partition, const BatchNumber& number) const {
  const Uuid& topic_id = partition.topic.id;
  return number.cluster_id == host_.metadata.cluster_id().value_or("") &&
         number.producer.id != host_.session.identity().id &&
         (number.topic_id == topic_id || number.topic_id == Uuid{} || topic_id == Uuid{});
}

void Spool::may_repeat(const Batch& batch) {
  doubtful_until_ = std::max(doubtful_until_, batch.serials.back() + 1);
  repeats_ += std::ssize(batch.serials);
  repeats_timer_.set(context_.now);
}

void Spool::log_repeats() {
  context_.log(kLogWarning, "SPOOL",
               std::to_string(std::exchange(repeats_, 0)) +
                   " message(s) may repeat: the broker cannot tell whether it has them, so they "
                   "are sent again");
}

// The end of a producer is no fault of its messages.
bool Spool::stays(const Batch& batch, Code error) {
  const Failure& fatal = context_.fatal;
  const bool is_ending =
      error == Code::LocalDestroy || error == Code::LocalCritSysResource ||
      (fatal && (error == fatal.code || error == Code::LocalFatal ||
                 error == Code::LocalPurgeQueue || error == Code::ProducerFenced));
  return is_ending && !store_.contents().segments.is_settled(batch.serials.back());
}

Code Spool::settle(Batch& batch, Code error) {
  Outcome& outcome = batch.outcome;
  if (outcome.persisted == Persisted::No && batch.serials.front() < doubtful_until_)
    outcome.persisted = Persisted::Possibly;
  if (!stays(batch, error)) {
    const Ranges ranges = ranges_of(batch.serials);
    const bool is_stored = store_.settle(ranges);
    if (is_stored && !std::exchange(batch.has_left_spool, true)) store_.forget(ranges);
    if (is_stored || error == Code::NoError) return error;
  }
  report_only_awaited(batch);
  outcome.persisted = Persisted::Possibly;
  outcome.detail = "The message stays in the spool, and the next producer will send it";
  return context_.ending.is_shut_down() ? Code::LocalDestroy : Code::LocalFatal;
}

void Spool::purge() {
  if (!context_.fatal) feeder_.purge();
}

void Spool::let_go() {
  feeder_.let_go(context_.ending.is_shut_down() ? Code::LocalDestroy : Code::LocalFatal);
}

void Spool::close(bool is_intact) noexcept {
  Disk& disk = *store_.contents().disk;
  try {
    store_.close(is_intact);
    if (const int64_t count = count_of(store_.contents().segments.unsettled()); count > 0) {
      context_.log(kLogWarning, "TERMINATE",
                   "Producer terminating: " + std::to_string(count) +
                       " message(s) stay in the spool " + disk.path_of(""));
    }
  } catch (const std::bad_alloc&) {
    // The files are as a kill would leave them.
  }
  disk.unlock();
}

}  // namespace shim::spool
