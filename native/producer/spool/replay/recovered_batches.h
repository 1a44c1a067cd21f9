#pragma once

#include "producer/spool/replay/lines.h"
#include "producer/spool/store/store.h"

namespace shim::spool {

// The batches that an earlier producer had numbered, and may have sent. All the rules for them are
// here.
//
// A broker knows a batch by its producer id and its first and last sequence. So a batch is gathered
// again from exactly its messages, and goes to its old partition under its old number. If that
// cannot be, its messages are sent like any others, and the log says that they may repeat.
class RecoveredBatches {
 public:
  struct Group {
    std::shared_ptr<const BatchNumber> number;  // Null once the number is given up.
    int32_t partition = 0;
    Serial first = 0;
    std::vector<Serial> members;
    BatchPtr batch;  // Copies of the first members, which count as only on the disk until the last.
  };

  RecoveredBatches(Context& context, Store& store, Outlet& outlet, Lines& lines);

  int64_t message_count() const { return std::ssize(members_); }

  // 0 if there is none.
  Serial last_member() const { return members_.empty() ? 0 : members_.rbegin()->first; }

  // Null unless the message is a member, and has yet to be queued.
  Group* find(Serial serial) const {
    if (serial > last_member()) return nullptr;
    const auto found = members_.find(serial);
    return found == members_.end() ? nullptr : found->second.get();
  }

  // Gives the batch once this message completes it. The group may lose its number instead.
  BatchPtr gather(Group& group, const Topic& topic, const Message& message);

  void give_up_number(Group& group);

  // The topic's messages will be read again from the start.
  void gather_anew(const Topic& topic);

  // Takes the message out of its group, which thereby loses its number.
  void remove(Serial serial);
  void remove(const Ranges& serials);

  // Whether the brokers would take a number from before the restart for the same batch.
  bool is_recognisable(const Topic& topic, const BatchNumber& number) const;

  // For a batch that may be in the log, and is about to be sent again under the same number.
  void warn_if_forgotten(const Topic& topic, const Batch& batch);

  // `count` messages up to `last` may be in the log, and are about to be sent as new messages.
  void note_possible_repeats(Serial last, int64_t count);

  // Whether the message may be in the log, though none of its batch's attempts can have stored it.
  bool is_in_doubt(Serial serial) const { return serial < in_doubt_until_; }

  void log_repeats();

 private:
  Context& context_;
  Store& store_;
  Outlet& outlet_;
  Lines& lines_;
  std::map<Serial, std::shared_ptr<Group>> members_;
  Serial in_doubt_until_;
  int64_t repeats_ = 0;
  Instant warned_of_age_at_ = -kNever;
  Timer repeats_timer_{context_.timers, [this] { log_repeats(); }};
};

}  // namespace shim::spool
