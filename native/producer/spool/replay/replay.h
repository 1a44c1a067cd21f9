#pragma once

#include "producer/spool/replay/report_pacing.h"
#include "producer/spool/replay/section_reader.h"
#include "producer/spool/replay/survey.h"

namespace shim::spool {

// Feeds each partition that can take more from the disk, in order, and skips the others. With no
// backlog, a message passes straight through.
class Replay {
 public:
  Replay(Context& context, Store& store, Outlet& outlet);

  // Takes a message that has just been stored, with these settings. Call `make_room` before.
  void make_room(HandleId sender) { unqueued.make_room(sender); }
  void accept(SpooledTopic& topic, const Message& message, const SendSettings& settings);

  bool has_work() const { return has_work_ && !pacing.must_wait(); }
  void wake() { has_work_ = unqueued.count() > 0 || !survey_.is_done(); }

  // Does a bounded slice of the work, so that the lock is not held for long.
  void feed();

  // The batch has left its partition for good. `is_answered` means that a broker decided that.
  void note_settled(const Batch& batch, bool is_answered);

  // The batch has left its partition, and its messages are to be read again.
  void take_back(const Batch& batch);

  // Each message on the disk fails, and is reported when it has been read.
  void purge();

  // Frees what is unused. Call about once a second.
  void free_unused();

  // The topic must be retained.
  Line& line_of(int32_t topic_index, int32_t partition) {
    return lines.line_of(*lines.find(topic_index), partition);
  }

  bool is_surveying() const { return !survey_.is_done(); }
  SpoolSummary summary() const { return meter.summary(survey_.next()); }
  void stop();

  void check_invariants() const;

 private:
  Context& context_;
  Store& store_;
  Outlet& outlet_;

 public:
  Lines lines{context_, outlet_};
  Unqueued unqueued{context_, store_, outlet_};
  RecoveredBatches recovered{context_, store_, outlet_, lines};
  Placement placement{context_, store_, outlet_, lines, unqueued, recovered};
  ReportPacing pacing{context_, outlet_, lines.schedule};
  BacklogMeter meter{context_, store_};

 private:
  bool step();
  bool serve_if_read(Line* line, std::vector<Serial>& wanted);
  bool serve_starving(std::vector<Serial>& wanted);
  void serve(Line& line, LoadedSection& section);
  void read_ahead(const Line& line, Range served);
  bool is_survey_urgent() const { return survey_.is_overdue() || !gathering_.empty(); }
  bool take(Line& line, Serial serial, const StoredMessage& stored, const Destination& destination);
  SendSettings settings_of(const Topic& topic, const Destination& destination,
                           const StoredMessage& stored, bool is_inherited) const;
  bool use_settings(Line& line, const SendSettings& settings);
  void enqueue(Line& line, const Message& message, bool& is_queued);
  void enqueue(Line& line, const BatchPtr& batch);
  void end_gathering();
  void lose(const Ranges& serials);

  Expiry expiry_;
  Survey survey_{context_, store_, lines, placement, expiry_, meter};
  SectionReader reader_;
  std::vector<std::pair<int32_t, int32_t>> gathering_;  // Topics and partitions.
  bool has_work_ = false;
  int64_t slice_bytes_ = 0;
  size_t reads_ = 0;
  Serial last_starving_read_ = 0;
};

}  // namespace shim::spool
