#pragma once

#include "simulator/scenario.h"
#include "simulator/simulation.h"
#include "simulator/spool/model_disk.h"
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
  // A sync that was asked for after the first `count` messages has succeeded.
  void note_sync_of(size_t count) { synced_count_ = std::max(synced_count_, count); }
  // The first `count` were purged, and their producer ended before it had read all of them back.
  void note_purged_unread(size_t count);

  // A process has ended. If its progress failed, what it reported since then may come back.
  void note_end(Instant began_at);

  void note_purge() { has_purged_ = true; }
  void note_power_cut();
  void note_damage(const std::string& file_name, ModelDisk::Damage kind, size_t offset);
  void note_swap() { is_damaged_ = has_swapped_ = true; }
  void note_forgotten_producers() { may_repeat_unannounced_ = true; }

  // Each awaited message from `first` on has had exactly one report.
  void check_promises_kept(size_t first);

  bool is_reported(size_t id) { return fate(id).reports > 0; }

  // Call when nothing in the spool is unsettled. `set_aside` has its failed messages.
  void check(const std::vector<Log>& logs, const std::set<size_t>& set_aside, Tally& tally);

 private:
  struct Verdict {
    Persisted persisted;
    Instant at;
  };

  struct Fate {
    int reports = 0;
    bool may_be_lost = false;
    bool has_failed = false;
    bool is_dropped = false;      // By a purge, a timeout or damage, and not set aside.
    std::optional<Verdict> firm;  // After it, the message must not come back.
    std::set<std::pair<int32_t, int64_t>> places_unseen;  // Partitions and offsets, as reported.
    int copies = 0;
  };

  Fate& fate(size_t id);
  void note_report(const Batch& batch, const Message& message, size_t index);
  void note_failure(size_t id, const Outcome& outcome);
  void check_log(const Log& log);
  bool promises_once() const;
  bool may_set_aside() const;
  bool has_grown(const Scenario::TopicPlan& plan) const;
  bool may_lose_whole_file() const;

  Site& site_;
  const Scenario& scenario_;
  std::vector<Fate> fates_;
  Instant synced_until_ = 0;
  size_t synced_count_ = 0;
  int64_t losses_allowed_ = 0;
  int64_t repeats_announced_ = 0;
  bool may_repeat_unannounced_ = false;
  bool has_lost_power_ = false;
  bool progress_is_damaged_ = false;
  bool has_progress_failed_ = false;  // In the current process.
  bool has_purged_ = false;
  bool is_damaged_ = false;
  bool has_swapped_ = false;
  bool has_damaged_header_ = false;
  bool has_lost_segment_ = false;
  bool has_lost_progress_ = false;
  bool is_damage_reported_ = false;
  bool may_miss_damage_ = false;  // The record that would show it may be missing too.
};

}  // namespace shim::sim
