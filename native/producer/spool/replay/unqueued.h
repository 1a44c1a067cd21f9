#pragma once

#include "producer/spool/format/stored_message.h"
#include "producer/spool/outlet.h"
#include "producer/spool/store/store.h"

namespace shim::spool {

// Keeps account of the messages that are only on the disk. Each counts for its handle as a message
// of no bytes. A message that has a slot in JavaScript gets a report even if its file is lost.
//
// A failed allocation leaves each message that has a slot in one place: here, or in a batch.
class Unqueued {
 public:
  Unqueued(Context& context, Store& store, Outlet& outlet);

  int64_t count() const { return count_; }
  int64_t count_of_handle(HandleId handle) const {
    return handle < count_by_handle_.size() ? count_by_handle_[handle] : 0;
  }
  bool is_inherited(Serial serial) const { return serial < first_own_; }
  Serial first_own() const { return first_own_; }

  // Call before a message is stored, so that `add` cannot fail.
  void make_room(HandleId sender) {
    if (sender >= count_by_handle_.size() || spare_slot_.empty()) grow(sender);
  }
  void add(const Topic& topic, const Message& message);

  // Takes a batch back, whose messages stop counting as queued. All or nothing.
  void add(const Topic& topic, const Batch& batch, const Ranges& serials);

  // The message as its sender would know it. It has its true age only if it has a timeout, as a
  // batch takes only messages of like age.
  Message message_of(Serial serial, const StoredMessage& stored) const;

  // Runs `move(is_moved)`, which counts the message elsewhere.
  template <class Move>
  void remove(const Topic& topic, const Message& message, Move move) {
    remove(message.serial, message.ticket.sender);
    bool is_moved = false;
    try {
      move(is_moved);
    } catch (const std::bad_alloc&) {
      if (!is_moved) add(topic, message);
      throw;
    }
  }

  // For a recovered batch, which has no slots.
  void remove_inherited(const Ranges& serials);

  // Failures are gathered into batches until `report_failures`.
  void fail(const Topic& topic, const Message& message, Code error);
  void report_failures();
  bool is_reporting() const { return is_reporting_; }

  void lose(const Ranges& serials);

  // Fails every message that has a slot, and stops counting the others. If the call throws, a
  // second call finishes the work.
  void stop_sending(Code error);

  void check_invariants() const;

 private:
  struct Slot {
    Ticket ticket;
    const Topic* topic = nullptr;
    int32_t partition = 0;
  };
  using Slots = std::map<Serial, Slot>;

  void grow(HandleId sender);
  void remove(Serial serial, HandleId sender);
  void change_count(HandleId sender, int64_t change);
  void fail_without_content(Serial serial, Code error);
  void uncount_lost();

  Context& context_;
  Store& store_;
  Outlet& outlet_;
  const Serial first_own_;

  int64_t count_ = 0;
  std::vector<int64_t> count_by_handle_;
  Slots slots_;
  Slots::node_type spare_slot_;
  std::map<std::tuple<int32_t, int32_t, Code>, BatchPtr> failures_;  // By topic and partition.
  bool is_reporting_ = false;
};

}  // namespace shim::spool
