#include "producer/spool/spool.h"

#include "producer/queue/intake.h"

namespace shim::spool {
namespace {

// A frame's head, and the fields that a message has besides its destination and record.
constexpr int64_t kStoredOverhead = 36;

// Whether a broker has refused the record for what it is, so that no wait would help.
bool is_fault_of_record(Code error) {
  return error == Code::InvalidRecord || error == Code::InvalidTimestamp ||
         error == Code::InvalidMsg || error == Code::MsgSizeTooLarge ||
         error == Code::RecordListTooLarge;
}

bool is_asked_for(Code error) {
  return error == Code::LocalMsgTimedOut || error == Code::LocalPurgeQueue ||
         error == Code::LocalPurgeInflight;
}

int64_t stored_bytes_each(const SpooledTopic& topic, const Batch& batch) {
  return static_cast<int64_t>(batch.records.size() / batch.count() + topic.topic.name.size()) +
         kStoredOverhead;
}

}  // namespace

Spool::Spool(Context& context, std::unique_ptr<Outlet> outlet, Contents contents)
    : context_(context), outlet_(std::move(outlet)), store_(context, std::move(contents), [this] {
        if (context_.settings.spool.sync_interval == 0) outlet_->resume();
      }) {
  log_backlog();
  if (replay_.is_surveying()) review_.start();
}

// A broker that has forgotten a producer takes its batches as new, and no reply shows that.
void Spool::log_backlog() {
  if (const int64_t count = replay_.unqueued.count(); count > 0) {
    std::string text = "Sending " + std::to_string(count) + " message(s) from the spool " + path_;
    if (const int64_t numbered = replay_.recovered.message_count(); numbered > 0) {
      text += ". " + std::to_string(numbered) +
              " were in flight, and repeat only if the broker has forgotten their producer id";
    } else if (context_.settings.idempotence == Idempotence::Off) {
      text += ". Without idempotence, any that were in flight may repeat";
    }
    context_.log(kLogInfo, "SPOOL", text);
  }
  if (const int64_t failed = store_.segments().count(State::Failed); failed > 0) {
    context_.log(kLogWarning, "SPOOL",
                 std::to_string(failed) + " failed message(s) are set aside in the spool " + path_);
  }
}

Code Spool::refusal(const Record& record, bool needs_room) const {
  if (const Code code = store_.refusal(record.content_size(), needs_room); code != Code::NoError)
    return code;
  return needs_room && replay_.pacing.is_out_of_memory() ? Code::LocalQueueFull : Code::NoError;
}

// A slot is JavaScript's memory until its report has been served, so the queue's limits apply.
bool Spool::has_room_for_slot(const Message& message) const {
  Load kept = with_slots_;
  kept += outlet_->unserved_reports();
  const Settings& settings = context_.settings;
  return kept.messages == 0 || outlet_->is_draining(message.ticket.sender) ||
         (kept.messages < settings.queue_messages_max &&
          kept.bytes + load_of(message).bytes <= settings.queue_bytes_max);
}

void Spool::update_own_settings(SpooledTopic& topic) const {
  const SendSettings settings = send_settings_of(topic.topic.settings, context_.settings);
  topic.own_destination.clear();
  Destination{topic.topic.name, settings}.encode(topic.own_destination);
  topic.own_settings = settings;
}

Code Spool::submit(Arrival& arrival, int64_t wall_clock_ms, bool& accepted) {
  Message& message = arrival.message;
  Ticket& ticket = message.ticket;
  const bool has_slot = has_flag(ticket, Ticket::kTokenIsSlot);
  if (has_slot && !has_room_for_slot(message)) return Code::LocalQueueFull;
  SpooledTopic& topic = replay_.lines.retain(*arrival.topic);
  review_.start();
  if (static_cast<const TopicSettings&>(topic.own_settings) != topic.topic.settings ||
      topic.own_destination.empty()) {
    update_own_settings(topic);
  }
  const SendSettings& settings = topic.own_settings;
  replay_.make_room(ticket.sender);

  const bool asks_partitioner = has_flag(ticket, Ticket::kAskPartitioner);
  const bool is_chosen = asks_partitioner || message.partition == kUnassignedPartition;
  ticket.flags &= ~Ticket::kAskPartitioner;
  replay_.placement.has_seen_callback |= asks_partitioner;
  if (is_chosen && !asks_partitioner && topic.partition_count > 0)
    message.partition = outlet_->choose_partition(topic.topic, message.record.key);
  StoredMessage& stored = being_stored_;
  stored.destination = topic.own_destination.bytes();
  stored.partition = message.partition;
  stored.is_partition_chosen = is_chosen;
  stored.asks_partitioner = asks_partitioner;
  stored.timestamp_ms = message.timestamp_ms;
  stored.accepted_at_ms = wall_clock_ms;
  stored.timeout_ms = settings.message_timeout / kMillisecond;
  copy_opaque(ticket, stored.opaque);
  stored.record = message.record;
  stored.sender = ticket.sender;
  stored.ticket_flags = ticket.flags;
  stored.accepted_at = message.enqueued_at;
  if (const Code refusal = store_.append(stored, message.serial); refusal != Code::NoError)
    return refusal;
  accepted = true;
  if (has_slot) with_slots_ += load_of(message);
  replay_.accept(topic, message, settings);
  return Code::NoError;
}

void Spool::copy_opaque(const Ticket& ticket, std::optional<double>& opaque) const {
  opaque.reset();
  if (has_flag(ticket, Ticket::kTokenIsSlot)) {
    if (const auto noted = opaques_.find(ticket.sender); noted != opaques_.end())
      opaque = noted->second;
  } else if (!has_flag(ticket, Ticket::kOpaqueIsNull | Ticket::kOpaqueIsUndefined)) {
    opaque = ticket.token;
  }
}

void Spool::feed() {
  if (!context_.fatal) replay_.feed();
}

void Spool::topic_changed(const Topic& topic) {
  SpooledTopic* spooled = replay_.lines.find(topic.index);
  if (spooled == nullptr || has_ended()) return;
  replay_.placement.update(*spooled);
  if (topic.refusal != Code::NoError) notices_.note_new_wait(*spooled);
  replay_.wake();
}

// Even a message that is queued needs its partitioner again if its partition goes.
bool Spool::may_ask_partitioner() const {
  return !has_ended() && (replay_.is_surveying() ||
                          (replay_.placement.has_seen_callback && !replay_.lines.topics().empty()));
}

const WaitingChunk* Spool::undecided_chunk(HandleId handle) const {
  return has_ended() ? nullptr : replay_.placement.question_for(handle);
}

void Spool::decide(HandleId handle, const Topic& topic, uint32_t serial,
                   std::span<const int32_t> partitions) {
  SpooledTopic* spooled = replay_.lines.find(topic.index);
  if (spooled == nullptr || has_ended()) return;
  replay_.placement.answer(handle, *spooled, serial, partitions);
  replay_.wake();
}

bool Spool::keeps(const Partition& partition, const Failure& refusal) {
  if (has_ended() || is_fault_of_record(refusal.code)) return false;
  Line& line = replay_.line_of(partition.topic.index, partition.index);
  line.refusal = refusal;
  notices_.note_new_wait(line.topic);
  return true;
}

bool Spool::may_send(const Partition& partition, Batch& batch) {
  const Line& line = replay_.line_of(partition.topic.index, partition.index);
  if (line.is_recalled || line.is_gathering) return false;
  if (!batch.has_sequence()) return true;
  if (batch.sequence_status.in_doubt) replay_.recovered.warn_if_forgotten(partition.topic, batch);
  if (batch.number_receipt == 0) {
    batch.number_receipt =
        store_.number({ranges_of(batch.serials),
                       {partition.index, batch.header.producer, batch.header.base_sequence,
                        partition.topic.id, outlet_->cluster_id()}});
  }
  return store_.is_durable(batch.number_receipt);
}

bool Spool::announce_repeat(const Batch& batch) {
  replay_.recovered.note_possible_repeats(std::ranges::max(batch.serials),
                                          std::ssize(batch.serials));
  return true;
}

std::optional<Code> Spool::settle(Batch& batch, Code error) {
  Outcome& outcome = batch.outcome;
  const Ranges serials = ranges_of(batch.serials);
  const SpooledTopic& topic = *replay_.lines.find(batch.topic_index);
  const bool is_from_broker = error == Code::NoError || is_fault_of_record(error);
  if (!store_.segments().has(State::Unsettled, batch.serials.back())) {
    // The batch's messages were purged or lost on the disk, or memory ran out as they settled.
    if (context_.fatal) store_.record_again();
    if (error == Code::LocalDestroy) error = Code::LocalCritSysResource;  // It is not in the spool.
    store_.finish_emptied({serials.front().begin, serials.back().end});
  } else if (error == Code::NoError) {
    store_.settle(serials, stored_bytes_each(topic, batch));
    store_.note_cluster(outlet_->cluster_id());
  } else if (has_ended()) {
    return keep_for_next_producer(batch);
  } else if (is_asked_for(error)) {
    store_.settle(serials, stored_bytes_each(topic, batch));
  } else if (is_from_broker || replay_.unqueued.is_reporting()) {
    store_.set_aside(serials, {error, outcome.detail});
    notices_.note_set_aside(topic.topic, batch, error);
  } else {
    take_back(batch, error);
    return std::nullopt;
  }
  if (outcome.persisted == Persisted::No && replay_.recovered.is_in_doubt(serials.front().begin))
    outcome.persisted = Persisted::Possibly;
  replay_.meter.remove(batch);
  if (has_ended()) return error;
  free_slots(batch);
  replay_.note_settled(batch, is_from_broker);
  return error;
}

// A message that stays in the spool is reported only to a promise, which must settle. Any other
// report would read as a failure.
Code Spool::keep_for_next_producer(Batch& batch) const {
  batch.any_ticket_flags = 0;
  for (Ticket& ticket : batch.tickets) {
    if (!has_flag(ticket, Ticket::kAwaited)) ticket.flags &= ~kRoutingFlags;
    batch.any_ticket_flags |= ticket.flags;
    batch.all_ticket_flags &= ticket.flags;
  }
  batch.mixed = true;
  batch.outcome.persisted = Persisted::Possibly;
  batch.outcome.detail = "The message stays in the spool, and the next producer will send it";
  return ending_error();
}

// Unless the spool asked for the batch or its partition is gone, later batches are still queued.
// Those batches must not overtake this batch, so the line starts again from the disk.
void Spool::take_back(const Batch& batch, Code error) {
  Line& line = replay_.line_of(batch.topic_index, batch.partition);
  if (error != Code::LocalRetry && batch.partition < line.topic.partition_count) {
    line.is_recalled = true;
    line.refusal = {error, code_text(error)};
  }
  replay_.take_back(batch);
}

void Spool::free_slots(const Batch& batch) {
  if ((batch.all_ticket_flags & Ticket::kTokenIsSlot) != 0) {
    with_slots_ -= load_of(batch);
  } else if ((batch.any_ticket_flags & Ticket::kTokenIsSlot) != 0) {
    batch.for_each_message([this](const Message& message, size_t /*index*/) {
      if (has_flag(message.ticket, Ticket::kTokenIsSlot)) with_slots_ -= load_of(message);
    });
  }
  // The report of a lost message lacks its bytes.
  if (with_slots_.messages == 0) with_slots_.bytes = 0;
}

void Spool::purge() {
  if (!has_ended()) replay_.purge();
}

std::string Spool::describe_what_stays() const {
  const int64_t count = store_.segments().count(State::Unsettled);
  return count == 0 ? "" : std::to_string(count) + " message(s) stay in the spool " + path_;
}

void Spool::stop_sending() {
  if (has_stopped_sending_) return;
  replay_.stop();
  review_.stop();
  replay_.unqueued.stop_sending(ending_error());
  if (const std::string stay = describe_what_stays(); !stay.empty())
    context_.log(kLogError, "SPOOL", "After the fatal error, " + stay + " for the next producer");
  has_stopped_sending_ = true;
}

void Spool::close(bool is_intact) noexcept {
  try {
    store_.close(is_intact);
    replay_.recovered.log_repeats();
    notices_.log_set_aside();
    if (const std::string stay = describe_what_stays(); !stay.empty())
      context_.log(kLogWarning, "TERMINATE", "Producer terminating: " + stay);
  } catch (const std::bad_alloc&) {
    // The files are as a kill would leave them.
  }
  store_.contents().disk->unlock();
}

void Spool::check_invariants() const {
  if (has_ended()) return;
  store_.check_invariants();
  replay_.check_invariants();
}

}  // namespace shim::spool
