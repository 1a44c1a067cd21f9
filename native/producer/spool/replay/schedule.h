#pragma once

#include "producer/spool/replay/line.h"

namespace shim::spool {

// Shares memory out among the lines, and knows which of them can take more.
//
// Flowing lines share one pool, and all others a smaller one, so that partitions which are stuck
// take nothing from those which are not. Whatever the pools hold, a flowing line may have its equal
// share, and any line may have one message.
class Schedule {
 public:
  explicit Schedule(const Settings& settings);

  bool has_room(const Line& line) const {
    return has_pool_room(line.is_flowing) || is_within_share(line);
  }
  bool is_over_limit(Load load) const {
    return load.messages >= limit_.messages || load.bytes >= limit_.bytes;
  }
  bool has_pool_room(bool is_flowing) const {
    const Load& load = pools_[is_flowing].load;
    return !is_over_limit(is_flowing ? load : Load{2 * load.messages, 2 * load.bytes});
  }

  void add_load(Line& line, Load load) {
    line.in_memory += load;
    pools_[line.is_flowing].load += load;
  }
  int64_t queued_bytes() const { return pools_[0].load.bytes + pools_[1].load.bytes; }
  void set_flowing(Line& line, bool is_flowing);

  // Call after any change to a line, or to its topic's barrier.
  void update(Line& line);
  void update_all(SpooledTopic& topic);
  void remove(Line& line);

  // Each gives the line with the lowest cursor, or null. Serving those first keeps the lines
  // together, so that a segment is read once for all.
  Line* first_to_place() const { return first_of(to_place_, 0); }
  Line* first_with_room(bool is_flowing) const;
  Line* first_starving(Serial from) const { return first_of(starving_, from); }

  // Whether a line that could be served now has its cursor outside the range.
  bool needs_read_outside(Range range) const;

  // `lines` must be all the lines that can be listed.
  void check_invariants(const std::vector<const Line*>& lines) const;

 private:
  using List = std::map<std::pair<Serial, uint64_t>, Line*>;  // By cursor and id.

  struct Pool {
    Load load;
    List waiting;
  };

  bool is_within_share(const Line& line) const;
  static Line* first_of(const List& list, Serial from);
  static bool wants_serving(const Line& line);
  List& list_of(const Line& line);

  const Load limit_;
  std::array<Pool, 2> pools_;  // By whether their lines flow.
  int64_t flowing_lines_ = 0;
  List starving_;  // The lines that can send nothing until they are served.
  List to_place_;
};

}  // namespace shim::spool
