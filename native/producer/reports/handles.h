#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "producer/reports/inbox.h"
#include "runtime/timers.h"

namespace shim {

// One handle's events and its share of the queue.
struct HandleState {
  HandleState(Timers& timers, std::function<void()> on_alarm)
      : alarm(timers, std::move(on_alarm)) {}

  bool open = true;
  uint32_t notice_kinds = 0;   // A bit for each Notice::Kind that the handle wants.
  std::function<void()> wake;  // Runs under the producer's lock, on any thread.
  Timer alarm;                 // Wakes the handle at the timeout of an `_async` call.

  bool is_draining = false;  // The handle is ending, and its last messages may overfill the queue.
  // A flush or drain has timed out, or a purge was called, and the handle has sent nothing since.
  bool has_given_up = false;
  Code unreported_error = Code::NoError;  // For its next flush.

  Load unsettled;             // Sent by this handle, and neither acknowledged nor failed yet.
  Load unserved;              // Reported to this handle, and not yet released by it.
  int64_t waiting_sends = 0;  // Awaited sends that wait in JavaScript for queue room.
  Inbox inbox;
  std::vector<uint32_t> spent_slots;  // Of messages that ended without a report.
};

// Counts every message from acceptance until its report is served, and routes events to handles.
class Handles {
 public:
  explicit Handles(Timers& timers) : timers_(timers) {}

  // Runs after a failed batch has been routed. It must not throw.
  std::function<void(const Batch&)> on_failure = [](const Batch& /*batch*/) {};

  // The first handle is the owner's. Empty if there are too many handles.
  std::optional<HandleId> open(uint32_t notice_kinds, std::function<void()> wake);

  // Frees the queue room of the handle's reports. The handle's unsettled messages are still sent.
  void close(HandleId handle);

  HandleState& operator[](HandleId handle) { return *states_[handle]; }
  const HandleState& operator[](HandleId handle) const { return *states_[handle]; }

  size_t size() const { return states_.size(); }

  // What counts against the queue's limits, and the part of it that has no outcome yet.
  Load queued() const { return queued_; }
  Load unsettled() const { return unsettled_; }

  int64_t waiting_sends() const;

  // The program has stopped waiting for the handle's messages. For the owner, that means the
  // messages of every handle.
  void give_up(HandleId handle);

  // Whether any of the handle's messages is unsettled or waits for room, and has not been given up.
  // For the owner, that means the messages of every handle.
  bool has_messages_to_drain(HandleId handle) const;

  // Whether a handle will get a report of the message.
  bool is_reported(const Ticket& ticket, bool failed) const;

  void admit(HandleId sender, Load load) {
    HandleState& state = *states_[sender];
    state.has_given_up = false;
    state.unsettled += load;
    unsettled_ += load;
    queued_ += load;
  }

  // Reports a batch that has its outcome. All or nothing.
  void deliver(const BatchPtr& batch);

  // The handle has served this much of its reports.
  void release(HandleId reader, Load load);

  // Releases the room that the handle has noted with `Inbox::leave_served`.
  void release_served(HandleId reader) {
    if (const Load load = (*this)[reader].inbox.take_served(); load.messages > 0)
      release(reader, load);
  }

  // Gives the notice to every handle that wants its kind.
  void post(Notice notice);

  // Takes back the notices of a kind that no handle has taken yet.
  void withdraw(Notice::Kind kind);

  // Over all handles, without log lines.
  size_t events_waiting() const;

  void check_invariants() const;

  // Has the handles woken, as something that a handle may be waiting for has happened.
  void signal() { signalled_ = true; }

  void wake_if_signalled() {
    if (signalled_) wake_all();
  }

 private:
  void settle(const Ticket& ticket, Load load, bool reported);
  void note_spent_slot(const Ticket& ticket);
  void deliver_uniform(const BatchPtr& batch);
  void deliver_mixed(const BatchPtr& batch);
  void wake_all();

  Timers& timers_;
  std::vector<std::unique_ptr<HandleState>> states_;
  Load queued_;
  Load unsettled_;
  bool signalled_ = false;
};

}  // namespace shim
