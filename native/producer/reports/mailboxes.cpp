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
  if (id == mailboxes_.size()) mailboxes_.emplace_back();
  mailboxes_[id] = std::make_unique<Mailbox>(timers_, [this] { signal(); });
  mailboxes_[id]->notice_kinds = notice_kinds;
  mailboxes_[id]->wake = std::move(wake);
  return static_cast<HandleId>(id);
}

void Mailboxes::close(HandleId handle) {
  Mailbox& mailbox = (*this)[handle];
  release(handle, mailbox.unserved);
  mailbox.open = false;
  mailbox.alarm.cancel();
  mailbox.wake = nullptr;
  mailbox.inbox.clear();
  mailbox.spent_slots = {};
}

Load Mailboxes::untaken_failures() const {
  Load failed;
  for (const auto& mailbox : mailboxes_) failed += mailbox->inbox.failures();
  return failed;
}

// True if the load stays queued until a report is served.
bool Mailboxes::settle(const Ticket& ticket, Load load, bool failed) {
  (*this)[ticket.sender].unsettled -= load;
  unsettled_ -= load;
  Mailbox& reader = (*this)[ticket.reader()];
  const bool reported = reader.open && ticket.wants_report(failed);
  if (reported) {
    reader.unserved += load;
  } else {
    queued_ -= load;
  }
  return reported;
}

void Mailboxes::note_spent_slot(const Ticket& ticket) {
  Mailbox& sender = (*this)[ticket.sender];
  if (sender.open && ticket.has(Ticket::kTokenIsSlot)) {
    sender.spent_slots.push_back(static_cast<uint32_t>(ticket.token));
  }
}

void Mailboxes::deliver(const BatchPtr& batch) {
  signal();
  if (batch->mixed) return deliver_mixed(batch);
  const Ticket& first = batch->tickets.front();
  const Load load{static_cast<int64_t>(batch->count()), batch->value_bytes};
  if (settle(first, load, batch->outcome.failed())) {
    (*this)[first.reader()].inbox.add(Report{batch, load});
  } else if ((batch->any_ticket_flags & Ticket::kTokenIsSlot) != 0) {
    for (const Ticket& ticket : batch->tickets) note_spent_slot(ticket);
  }
}

void Mailboxes::deliver_mixed(const BatchPtr& batch) {
  std::map<HandleId, Load> loads;
  batch->for_each_message([&](const Message& message, size_t /*index*/) {
    const Load load{1, static_cast<int64_t>(message.record.value.size())};
    if (settle(message.ticket, load, batch->outcome.failed())) {
      loads[message.ticket.reader()] += load;
    } else {
      note_spent_slot(message.ticket);
    }
  });
  for (const auto& [reader, load] : loads) (*this)[reader].inbox.add(Report{batch, load});
}

void Mailboxes::release(HandleId reader, Load load) {
  (*this)[reader].unserved -= load;
  queued_ -= load;
  // Only another handle can be waiting for this room.
  if (mailboxes_.size() > 1) signal();
}

void Mailboxes::post(const Notice& notice) {
  for (const auto& mailbox : mailboxes_) {
    const bool wanted = ((mailbox->notice_kinds >> static_cast<int>(notice.kind)) & 1) != 0;
    if (mailbox->open && wanted && mailbox->inbox.add(notice)) signal();
  }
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
