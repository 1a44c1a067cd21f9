#pragma once

#include "simulator/scenario.h"
#include "simulator/simulation.h"
#include "simulator/world.h"

namespace shim::sim {

// What a spool's producers were given and what they said, held against the brokers' logs.
class History {
 public:
  History(Site& site, const Scenario& scenario);

  // False while a dead process's handles are read: it may have settled those after its end.
  bool reports_are_firm = true;

  void note_line(const Print& line);

  // The process died within the call that gave the newest message.
  void doubt_newest_message() { fate(site_.ledger.size() - 1).may_be_lost = true; }

  // Everything that happened before `time` is on the device.
  void note_synced_until(Instant time) { synced_until_ = std::max(synced_until_, time); }
  // The first `count` were purged, and their producer ended before it had read all of them back.
  void note_purged_unread(size_t count);

  // A delivery is reported even if it cannot be recorded, and so may be reported again.
  void note_progress_failed(Instant since);

  void note_power_cut();
  void note_damage(const std::string& file_name);
  void note_forgotten_producers() { may_repeat_unsaid_ = true; }

  // Each awaited message from `first` on has had exactly one report.
  void check_promises_kept(size_t first);

  // Call when the spool is empty.
  void check(const std::vector<Log>& logs, Tally& tally);

 private:
  struct Verdict {
    Persisted persisted;
    Instant at;
  };

  struct Fate {
    int reports = 0;
    bool may_be_lost = false;
    bool has_failed = false;
    std::optional<Verdict> firm;  // After it, the message must not come back.
    std::set<std::pair<int32_t, int64_t>> places_unseen;  // Partitions and offsets, as reported.
    int copies = 0;
  };

  Fate& fate(size_t id);
  void note_report(const Batch& batch, const Message& message, size_t index);
  void check_log(const Log& log);
  bool promises_once() const;

  Site& site_;
  const Scenario& scenario_;
  std::vector<Fate> fates_;
  Instant synced_until_ = 0;
  int64_t losses_allowed_ = 0;
  int64_t repeats_announced_ = 0;
  bool may_repeat_unsaid_ = false;
  bool has_lost_power_ = false;
  bool progress_is_damaged_ = false;
};

}  // namespace shim::sim
