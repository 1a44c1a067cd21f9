#pragma once

#include "producer/spool/replay/loaded_section.h"
#include "producer/spool/replay/recovered_batches.h"
#include "producer/spool/replay/unqueued.h"

namespace shim::spool {

// Says which line a message on the disk belongs in.
//
// A message that was stored without a partition gets its partition here, by a deterministic rule,
// so every read of the message gives the same line. Only a partitioner callback's answers have to
// be remembered.
class Placement {
 public:
  Placement(Context& context, Store& store, Outlet& outlet, Lines& lines, Unqueued& unqueued,
            RecoveredBatches& recovered)
      : context_(context),
        store_(store),
        outlet_(outlet),
        lines_(lines),
        unqueued_(unqueued),
        recovered_(recovered) {}

  // Groups the section's messages by line, and adds them to the lines' ranges. Does nothing if
  // no line has changed since the last sort.
  void sort(LoadedSection& section);

  // Moves the topic's unplaced line past a sorted section, or to a message that needs a callback.
  void place(SpooledTopic& topic, const LoadedSection& section);

  // Applies a change of the topic's metadata.
  void update(SpooledTopic& topic);

  // Ends the waits that only time, or a handle's opening or closing, can end.
  void review(SpooledTopic& topic);

  // Whether any message was, or must be, placed by a partitioner callback.
  bool has_seen_callback = false;

  // Messages that need this handle's partitioner, and its answers.
  const WaitingChunk* question_for(HandleId handle) const;
  void answer(HandleId handle, SpooledTopic& topic, uint32_t serial,
              std::span<const int32_t> partitions);
  void withdraw_question(SpooledTopic& topic);

 private:
  static constexpr int32_t kInvalid = -3;

  Line& line_for(SpooledTopic& topic, const LoadedSection& section,
                 const LoadedSection::Entry& entry);
  int32_t route(SpooledTopic& topic, const LoadedSection& section,
                const LoadedSection::Entry& entry);
  int32_t wanted_partition(const SpooledTopic& topic, const LoadedSection& section,
                           const LoadedSection::Entry& entry) const;
  int32_t late_partition(const SpooledTopic& topic, Partitioner partitioner,
                         const LoadedSection::Entry& entry) const;
  bool ask(SpooledTopic& topic, Message message);
  static void note_answer(SpooledTopic& topic, Serial serial, int32_t partition);

  Context& context_;
  Store& store_;
  Outlet& outlet_;
  Lines& lines_;
  Unqueued& unqueued_;
  RecoveredBatches& recovered_;
  std::set<int32_t> topics_asking_;
  uint32_t last_question_ = 0;
};

}  // namespace shim::spool
