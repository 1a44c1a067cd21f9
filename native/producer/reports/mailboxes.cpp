#include "producer/reports/mailboxes.h"

#include <map>

namespace shim {

std::optional<HandleId> Mailboxes::open(uint32_t notice_kinds, std::function<void()> wake) {
  // An id is free again once no ticket carries it.
  size_t id = mailboxes_.empty() ? kOwner : kOwner + 1;
  while (id < mailboxes_.size() &&
         (mailboxes_[id]->open || mailboxes_[id]->unsettled.messages > 0)) {
    id++;
  }
  if (id > UINT16_MAX) return std::nullopt;
  auto mailbox = std::make_unique<Mailbox>(timers_, [this] { signal(); });
  mailbox->notice_kinds = notice_kinds;
  mailbox->wake = std::move(wake);
  if (id == mailboxes_.size()) mailboxes_.emplace_back();
  mailboxes_[id] = std::move(mailbox);
  return static_cast<HandleId>(id);
}

void Mailboxes::close(HandleId handle) {
  Mailbox& mailbox = (*this)[handle];
  release(handle, mailbox.unserved);
  mailbox.open = false;
  mailbox.waiting_sends = 0;
  mailbox.alarm.cancel();
  mailbox.wake = nullptr;
  mailbox.inbox.clear();
  mailbox.spent_slots = {};
}

void Mailboxes::give_up(HandleId handle) {
  if (handle != kOwner) {
    (*this)[handle].has_given_up = true;
    return;
  }
  for (const auto& mailbox : mailboxes_) mailbox->has_given_up = true;
}

bool Mailboxes::has_messages_to_drain(HandleId handle) const {
  const auto has_any = [](const auto& mailbox) {
    // A draining handle has queued all the waiting sends that it ever will.
    const int64_t waiting = mailbox->is_draining ? 0 : mailbox->waiting_sends;
    return !mailbox->has_given_up && mailbox->unsettled.messages + waiting > 0;
  };
  return handle == kOwner ? std::ranges::any_of(mailboxes_, has_any) : has_any(mailboxes_[handle]);
}

int64_t Mailboxes::waiting_sends() const {
  int64_t count = 0;
  for (const auto& mailbox : mailboxes_) count += mailbox->waiting_sends;
  return count;
}

bool Mailboxes::is_reported(const Ticket& ticket, bool failed) const {
  return (*this)[reader_of(ticket)].open && wants_report(ticket, failed);
}

// The load of a reported message stays queued until the report is served.
void Mailboxes::settle(const Ticket& ticket, Load load, bool reported) {
  (*this)[ticket.sender].unsettled -= load;
  unsettled_ -= load;
  if (reported) {
    (*this)[reader_of(ticket)].unserved += load;
  } else {
    queued_ -= load;
  }
}

void Mailboxes::note_spent_slot(const Ticket& ticket) {
  Mailbox& sender = (*this)[ticket.sender];
  if (sender.open && has_flag(ticket, Ticket::kTokenIsSlot)) {
    sender.spent_slots.push_back(static_cast<uint32_t>(ticket.token));
  }
}

void Mailboxes::deliver(const BatchPtr& batch) {
  signal();
  batch->mixed ? deliver_mixed(batch) : deliver_uniform(batch);
  if (batch->outcome.failed()) on_failure(*batch);
}

void Mailboxes::deliver_uniform(const BatchPtr& batch) {
  const Ticket& first = batch->tickets.front();
  const bool reported = is_reported(first, batch->outcome.failed());
  if (reported) {
    Inbox& inbox = (*this)[reader_of(first)].inbox;
    inbox.make_room();
    inbox.add(Report{batch, load_of(*batch)});
  } else if ((batch->any_ticket_flags & Ticket::kTokenIsSlot) != 0) {
    make_room((*this)[first.sender].spent_slots, batch->count());
    for (const Ticket& ticket : batch->tickets) note_spent_slot(ticket);
  }
  settle(first, load_of(*batch), reported);
}

// All that can fail comes before the first change.
void Mailboxes::deliver_mixed(const BatchPtr& batch) {
  const bool failed = batch->outcome.failed();
  std::map<HandleId, Load> loads;
  for (const Ticket& ticket : batch->tickets) {
    if (is_reported(ticket, failed)) {
      loads[reader_of(ticket)];
    } else {
      make_room((*this)[ticket.sender].spent_slots, batch->count());
    }
  }
  for (const auto& [reader, load] : loads) (*this)[reader].inbox.make_room();
  batch->for_each_message([&](const Message& message, size_t /*index*/) {
    const bool reported = is_reported(message.ticket, failed);
    settle(message.ticket, load_of(message), reported);
    reported ? loads[reader_of(message.ticket)] += load_of(message)
             : note_spent_slot(message.ticket);
  });
  for (const auto& [reader, load] : loads) (*this)[reader].inbox.add(Report{batch, load});
}

void Mailboxes::release(HandleId reader, Load load) {
  (*this)[reader].unserved -= load;
  queued_ -= load;
  // Only another handle can be waiting for this room.
  if (mailboxes_.size() > 1) signal();
}

// Statistics can be many megabytes, so only a second reader costs a copy.
void Mailboxes::post(Notice notice) {
  Mailbox* last = nullptr;
  for (const auto& mailbox : mailboxes_) {
    const bool wanted = ((mailbox->notice_kinds >> static_cast<int>(notice.kind)) & 1) != 0;
    if (!mailbox->open || !wanted) continue;
    if (last != nullptr && last->inbox.add(notice)) signal();
    last = mailbox.get();
  }
  if (last != nullptr && last->inbox.add(std::move(notice))) signal();
}

void Mailboxes::withdraw(Notice::Kind kind) {
  for (const auto& mailbox : mailboxes_) mailbox->inbox.withdraw(kind);
  signal();
}

size_t Mailboxes::events_waiting() const {
  size_t count = 0;
  for (const auto& mailbox : mailboxes_) count += mailbox->inbox.size_without_logs();
  return count;
}

void Mailboxes::wake_all() {
  signalled_ = false;
  for (const auto& mailbox : mailboxes_) {
    if (mailbox->wake) mailbox->wake();
  }
}

}  // namespace shim
