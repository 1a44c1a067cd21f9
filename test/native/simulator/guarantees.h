#pragma once

#include "simulator/scenario.h"
#include "simulator/simulation.h"
#include "simulator/world.h"

namespace shim::sim {

// What a run promises for each partition. That follows from the settings and, under
// `Idempotence::Auto`, from what the producer has warned of: a promise may end, but not in silence.
class Guarantees {
 public:
  Guarantees(World& world, const Scenario& scenario);

  Promises promises_for(const Log& log) const;
  void check_warnings_have_a_cause() const;
  void count(Tally& tally) const;

 private:
  void note_line(const Print& line);
  void note_request(const RequestHeader& header, Reader body);
  bool has_warned(const Log& log, std::string_view of) const;

  const Scenario& scenario_;
  std::vector<std::string> repeat_warnings_;
  bool has_fallen_back_ = false;
  std::set<int64_t> producer_ids_;  // Those that batches were sent under, with -1 for none.
};

}  // namespace shim::sim
