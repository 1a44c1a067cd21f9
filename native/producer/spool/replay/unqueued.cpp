#include "producer/spool/replay/unqueued.h"

#include <numeric>

#include "producer/spool/replay/line.h"
#include "runtime/assertion.h"

namespace shim::spool {

Unqueued::Unqueued(Context& context, Store& store, Outlet& outlet)
    : context_(context),
      store_(store),
      outlet_(outlet),
      first_own_(store.contents().next_serial),
      count_(store.segments().count(State::OnlyOnDisk)),
      count_by_handle_{0} {
  change_count(kOwner, count_);
}

void Unqueued::change_count(HandleId sender, int64_t change) {
  count_by_handle_[sender] += change;
  outlet_.count(sender, {change, 0});
}

void Unqueued::grow(HandleId sender) {
  if (sender >= count_by_handle_.size()) count_by_handle_.resize(sender + 1);
  if (!spare_slot_.empty()) return;
  Slots made{{0, {}}};
  spare_slot_ = made.extract(made.begin());
}

void Unqueued::add(const Topic& topic, const Message& message) {
  count_ += store_.change_only_on_disk(message.serial, true);
  change_count(message.ticket.sender, 1);
  if (!has_flag(message.ticket, Ticket::kTokenIsSlot)) return;
  spare_slot_.key() = message.serial;
  spare_slot_.mapped() = {message.ticket, &topic, message.partition};
  slots_.insert(std::move(spare_slot_));
}

void Unqueued::add(const Topic& topic, const Batch& batch, const Ranges& serials) {
  Slots added;
  for (size_t i = 0; i < batch.count(); i++) {
    if (has_flag(batch.tickets[i], Ticket::kTokenIsSlot))
      added[batch.serials[i]] = {batch.tickets[i], &topic, batch.partition};
  }
  slots_.merge(added);
  for (const Range range : serials) count_ += store_.set_only_on_disk(range);
  batch.for_each_message([this](const Message& message, size_t /*index*/) {
    outlet_.count(message.ticket.sender, {-1, -load_of(message).bytes});
    change_count(message.ticket.sender, 1);
  });
}

Message Unqueued::message_of(Serial serial, const StoredMessage& stored) const {
  Message message{stored.record, stored.partition, stored.timestamp_ms, context_.now};
  message.serial = serial;
  Ticket& ticket = message.ticket;
  if (is_inherited(serial)) {
    ticket = {.token = stored.opaque.value_or(0), .flags = context_.settings.spool.report_flags};
    if (!stored.opaque) ticket.flags |= Ticket::kOpaqueIsNull;
    if (stored.timeout_ms == 0) return message;
    // Both times were rounded down, and nothing may expire early.
    const int64_t age_ms = context_.settings.spool.unix_ms() - stored.accepted_at_ms - 1;
    message.enqueued_at -= std::clamp<int64_t>(age_ms, 0, INT32_MAX) * kMillisecond;
    return message;
  }
  ticket = {stored.opaque.value_or(0), 0, stored.sender, stored.ticket_flags};
  if (has_flag(ticket, Ticket::kTokenIsSlot)) ticket = slots_.at(serial).ticket;
  if (stored.timeout_ms > 0) message.enqueued_at = stored.accepted_at;
  return message;
}

void Unqueued::remove(Serial serial, HandleId sender) {
  count_ -= store_.change_only_on_disk(serial, false);
  change_count(sender, -1);
  if (const auto slot = slots_.find(serial); slot != slots_.end())
    spare_slot_ = slots_.extract(slot);
  if (count_ == 0) uncount_lost();
}

void Unqueued::remove_inherited(const Ranges& serials) {
  for (const Range range : serials) count_ -= store_.clear_only_on_disk(range);
  change_count(kOwner, -count_of(serials));
  if (count_ == 0) uncount_lost();
}

void Unqueued::fail(const Topic& topic, const Message& message, Code error) {
  BatchPtr& batch = failures_[{topic.index, message.partition, error}];
  if (batch) {
    append_any(*batch, message);
  } else {
    batch = outlet_.start_batch(topic, message);
    batch->partition = message.partition;
  }
  outlet_.count(message.ticket.sender, load_of(message));
  remove(message.serial, message.ticket.sender);
}

void Unqueued::report_failures() {
  is_reporting_ = true;
  for (; !failures_.empty(); failures_.erase(failures_.begin())) {
    const auto& [key, batch] = *failures_.begin();
    if (batch && batch->state != Batch::State::Settled) outlet_.fail(batch, std::get<Code>(key));
  }
  is_reporting_ = false;
}

// The content is on the disk, or lost.
void Unqueued::fail_without_content(Serial serial, Code error) {
  const Slot slot = slots_.at(serial);
  fail(*slot.topic,
       {.partition = slot.partition,
        .enqueued_at = context_.now,
        .ticket = slot.ticket,
        .serial = serial},
       error);
}

void Unqueued::lose(const Ranges& serials) {
  store_.lose(serials);
  for (const Range range : serials) {
    for (auto slot = slots_.lower_bound(range.begin);
         slot != slots_.end() && slot->first < range.end;)
      fail_without_content(slot++->first, Code::LocalBadMsg);
    const int64_t inherited =
        store_.clear_only_on_disk({range.begin, std::min(range.end, first_own_)});
    change_count(kOwner, -inherited);
    count_ -= inherited + store_.clear_only_on_disk(range);
    store_.finish_emptied(range);
  }
  if (count_ == 0) uncount_lost();
  report_failures();
  context_.signal();
}

// The handle that sent a lost message is known only once all other messages have been read.
void Unqueued::uncount_lost() {
  for (size_t handle = 0; handle < count_by_handle_.size(); handle++) {
    if (count_by_handle_[handle] == 0) continue;
    change_count(static_cast<HandleId>(handle), -count_by_handle_[handle]);
    context_.signal();
  }
}

void Unqueued::stop_sending(Code error) {
  while (!slots_.empty()) {
    const Serial serial = slots_.begin()->first;
    const bool is_purged = !store_.segments().has(State::Unsettled, serial);
    fail_without_content(serial, is_purged ? Code::LocalPurgeQueue : error);
  }
  report_failures();
  uncount_lost();
}

void Unqueued::check_invariants() const {
  SHIM_ASSERT(count_ == store_.segments().count(State::OnlyOnDisk));
  SHIM_ASSERT(count_ <= std::reduce(count_by_handle_.begin(), count_by_handle_.end()));
  SHIM_ASSERT(failures_.empty());
  for (const auto& [serial, slot] : slots_)
    SHIM_ASSERT(store_.segments().has(State::OnlyOnDisk, serial));
}

}  // namespace shim::spool
