// A line is one partition's messages in the spool, in their order.
#pragma once

#include <set>

#include "producer/spool/store/segment_table.h"
#include "producer/state/load.h"
#include "producer/state/topic.h"

namespace shim::spool {

// The ranges of serials where a line's messages may be. The first serial is the line's cursor. A
// range can hold other lines' messages too, so a million messages take no more memory than one.
class LineRanges {
 public:
  bool empty() const { return ranges_.empty(); }
  Serial first() const { return empty() ? kSerialEnd : ranges_.front().begin; }

  // The first serial in the ranges at or after `from`, or else `kSerialEnd`.
  Serial first_from(Serial from) const {
    const auto range = std::ranges::upper_bound(ranges_, from, {}, &Range::end);
    return range == ranges_.end() ? kSerialEnd : std::max(range->begin, from);
  }

  void add(Range range) {
    if (empty() || range.begin < ranges_.back().end) return unite(ranges_, range, is_near);
    is_near(ranges_.back().end, range.begin) ? void(ranges_.back().end = range.end)
                                             : ranges_.push_back(range);
  }

  void take_from(LineRanges& other) {
    for (const Range range : other.ranges_) add(range);
    other.clear();
  }

  void clear() { ranges_.clear(); }

  void drop_before(Serial serial) {
    ranges_.erase(ranges_.begin(), std::ranges::upper_bound(ranges_, serial, {}, &Range::end));
    if (!empty()) ranges_.front().begin = std::max(ranges_.front().begin, serial);
  }

  // Moves the cursor to a message that is only on the disk. False if the cursor did not move.
  bool skip_gone(const SegmentTable& segments) {
    const Serial before = first();
    for (Serial next; !empty() && (next = segments.next(State::OnlyOnDisk, first())) != first();)
      drop_before(next);
    return first() != before;
  }

 private:
  // Segments are read whole, so a gap is kept only if it contains a whole segment.
  static bool is_near(Serial end, Serial begin) {
    return segment_of(begin) <= segment_of(end - 1) + 1;
  }

  Ranges ranges_;
};

// Appends a message of any age. A batch stores each message's time as a 32-bit offset, so the time
// is clamped.
inline void append_any(Batch& batch, Message message) {
  message.enqueued_at = std::clamp(message.enqueued_at, batch.first_enqueued_at - INT32_MAX,
                                   batch.first_enqueued_at + INT32_MAX);
  batch.append(message, SIZE_MAX);
}

struct SpooledTopic;

struct Line {
  Line(SpooledTopic& owner, int32_t index, uint64_t number)
      : topic(owner), partition(index), id(number) {}

  SpooledTopic& topic;
  const int32_t partition;  // Negative for the two lines that belong to no partition.
  const uint64_t id;
  LineRanges on_disk;

  // The line's messages in the partition's queue. Bytes count keys and headers too.
  Load in_memory;
  std::optional<SendSettings> settings;
  Instant newest_enqueued_at = -kNever;  // So that the times in a batch never go back.

  bool is_flowing = false;          // A broker has answered for it in the last second or two.
  bool has_progressed = false;      // Since the last review.
  bool awaits_empty_queue = false;  // Its next message has other settings than those in memory.
  bool is_gathering = false;        // It has a recovered batch queued, and more may follow.
  bool is_recalled = false;  // Its batches go back to the disk, and it starts again from there.
  Failure refusal;           // Why its last batch was kept, if none has settled since.

  // The cursor under which the schedule lists the line, or 0.
  Serial listed_at = 0;
  bool is_listed_as_starving = false;

  uint32_t sorting_index = 0;  // Scratch, while a section is sorted.
};

// What a spool knows of a topic that it has messages for.
struct SpooledTopic {
  static constexpr int32_t kUnplaced = -1;
  static constexpr int32_t kUnroutable = -2;

  SpooledTopic(Topic& retained, uint64_t& last_line_id)
      : topic(retained),
        unplaced(*this, kUnplaced, ++last_line_id),
        unroutable(*this, kUnroutable, ++last_line_id) {}

  // No partition's line may pass a message that could yet be placed in it.
  Serial barrier() const {
    return std::min(unplaced.on_disk.first(),
                    can_move_unroutable ? unroutable.on_disk.first() : kSerialEnd);
  }

  template <class Visit>
  void for_each_line(Visit visit) {
    for (const auto& line : lines) {
      if (line) visit(*line);
    }
  }

  Topic& topic;
  int64_t unsettled = 0;  // Too high only after damage.

  std::vector<std::unique_ptr<Line>> lines;  // By partition, and null until needed.
  Line unplaced;                             // Its messages are yet to be sorted into lines.
  Line unroutable;                           // Their partitions do not exist.

  int32_t partition_count = 0;  // As the lines know it.
  int32_t placement_count = 0;  // For late placement. It never grows, so a key keeps its line.
  bool has_invalid_name = false;
  int32_t missing_partition = -1;
  bool can_move_unroutable = false;  // A partitioner chose some of the missing partitions.
  Instant unroutable_since = kNever;
  bool moves_unroutable = false;  // The wait for the cluster to list them is over.

  // The partitions that a partitioner callback has chosen, by segment and index, and the messages
  // that the callback is being asked about.
  std::map<uint64_t, std::vector<int32_t>> answers;
  std::optional<WaitingChunk> question;
  bool was_opened = false;      // By a handle.
  bool awaits_opening = false;  // No partitioner callback is known for the topic yet.

  // For this producer's messages. The destination is empty until the first message.
  SendSettings own_settings;
  Buffer own_destination;

  Instant stalled_since = kNever;
  Instant reported_at = -kNever;
  Code reported = Code::NoError;
};

}  // namespace shim::spool
