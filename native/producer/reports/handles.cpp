#include "producer/reports/handles.h"

#include <map>

namespace shim {

std::optional<HandleId> Handles::open(uint32_t notice_kinds, std::function<void()> wake) {
  // An id is free again once no ticket carries it.
  size_t id = states_.empty() ? kOwner : kOwner + 1;
  while (id < states_.size() && (states_[id]->open || states_[id]->unsettled.messages > 0)) {
    id++;
  }
  if (id > UINT16_MAX) return std::nullopt;
  auto state = std::make_unique<HandleState>(timers_, [this] { signal(); });
  state->notice_kinds = notice_kinds;
  state->wake = std::move(wake);
  if (id == states_.size()) states_.emplace_back();
  states_[id] = std::move(state);
  return static_cast<HandleId>(id);
}

void Handles::close(HandleId handle) {
  HandleState& state = (*this)[handle];
  release(handle, state.unserved);
  state.open = false;
  state.waiting_sends = 0;
  state.alarm.cancel();
  state.wake = nullptr;
  state.inbox.clear();
  state.spent_slots = {};
}

void Handles::give_up(HandleId handle) {
  if (handle != kOwner) {
    (*this)[handle].has_given_up = true;
    return;
  }
  for (const auto& state : states_) state->has_given_up = true;
}

bool Handles::has_messages_to_drain(HandleId handle) const {
  const auto has_any = [](const auto& state) {
    // A draining handle has queued all the waiting sends that it ever will.
    const int64_t waiting = state->is_draining ? 0 : state->waiting_sends;
    return !state->has_given_up && state->unsettled.messages + waiting > 0;
  };
  return handle == kOwner ? std::ranges::any_of(states_, has_any) : has_any(states_[handle]);
}

int64_t Handles::waiting_sends() const {
  int64_t count = 0;
  for (const auto& state : states_) count += state->waiting_sends;
  return count;
}

bool Handles::is_reported(const Ticket& ticket, bool failed) const {
  return (*this)[reader_of(ticket)].open && wants_report(ticket, failed);
}

// The load of a reported message stays queued until the report is served.
void Handles::settle(const Ticket& ticket, Load load, bool reported) {
  (*this)[ticket.sender].unsettled -= load;
  unsettled_ -= load;
  if (reported) {
    (*this)[reader_of(ticket)].unserved += load;
  } else {
    queued_ -= load;
  }
}

void Handles::note_spent_slot(const Ticket& ticket) {
  HandleState& sender = (*this)[ticket.sender];
  if (sender.open && has_flag(ticket, Ticket::kTokenIsSlot)) {
    sender.spent_slots.push_back(static_cast<uint32_t>(ticket.token));
  }
}

void Handles::deliver(const BatchPtr& batch) {
  signal();
  batch->mixed ? deliver_mixed(batch) : deliver_uniform(batch);
  if (batch->outcome.failed()) on_failure(*batch);
}

void Handles::deliver_uniform(const BatchPtr& batch) {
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

// Every allocation comes before the first change, so a failed allocation changes nothing.
void Handles::deliver_mixed(const BatchPtr& batch) {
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

void Handles::release(HandleId reader, Load load) {
  (*this)[reader].unserved -= load;
  queued_ -= load;
  SHIM_ASSERT((*this)[reader].unserved.messages >= 0);
  // Only another handle can be waiting for this room.
  if (states_.size() > 1) signal();
}

// Statistics can be many megabytes, so the notice is copied only if a second handle wants it.
void Handles::post(Notice notice) {
  HandleState* last = nullptr;
  for (const auto& state : states_) {
    const bool wanted = ((state->notice_kinds >> static_cast<int>(notice.kind)) & 1) != 0;
    if (!state->open || !wanted) continue;
    if (last != nullptr && last->inbox.add(notice)) signal();
    last = state.get();
  }
  if (last != nullptr && last->inbox.add(std::move(notice))) signal();
}

void Handles::withdraw(Notice::Kind kind) {
  for (const auto& state : states_) state->inbox.withdraw(kind);
  signal();
}

size_t Handles::events_waiting() const {
  size_t count = 0;
  for (const auto& state : states_) count += state->inbox.size_without_logs();
  return count;
}

void Handles::check_invariants() const {
  Load unsettled;
  Load queued;
  for (const auto& state : states_) {
    // The difference is the reports that the handle has taken and is still serving.
    const Load in_inbox = state->inbox.check_invariants();
    SHIM_ASSERT(in_inbox.messages <= state->unserved.messages);
    SHIM_ASSERT(in_inbox.bytes <= state->unserved.bytes);
    SHIM_ASSERT(state->open || (state->unserved == Load{} && state->waiting_sends == 0));
    unsettled += state->unsettled;
    queued += state->unsettled;
    queued += state->unserved;
  }
  SHIM_ASSERT(unsettled == unsettled_ && queued == queued_);
}

void Handles::wake_all() {
  signalled_ = false;
  for (const auto& state : states_) {
    if (state->wake) state->wake();
  }
}

}  // namespace shim
