#include "producer/spool/replay/replay.h"

namespace shim::spool {
namespace {

constexpr int64_t kSliceBytes = int64_t{512} << 10;

// What a step, or a message that a step only looks at, counts for in a slice.
constexpr int64_t kStepBytes = 64;

Load memory_of(const Message& message) {
  return {1, static_cast<int64_t>(message.record.content_size())};
}

Load memory_of(const Batch& batch) {
  return {static_cast<int64_t>(batch.count()), batch.spooled_bytes};
}

Load negated(Load load) { return {-load.messages, -load.bytes}; }

}  // namespace

Replay::Replay(Context& context, Store& store, Outlet& outlet)
    : context_(context),
      store_(store),
      outlet_(outlet),
      expiry_(context, store, lines, unqueued, recovered,
              {[this] { wake(); },
               [this](SpooledTopic& topic) {
                 placement.withdraw_question(topic);
                 if (!topic.unroutable.on_disk.empty())
                   lines.place_again(topic, topic.unroutable.on_disk);
               }}),
      reader_(context, store, {[this](const Ranges& lost) { lose(lost); }, [this] { wake(); }}) {
  wake();
}

void Replay::accept(SpooledTopic& topic, const Message& message, const SendSettings& settings) {
  Line* line = &topic.unplaced;
  bool is_queued = false;
  topic.unsettled++;
  meter.add(message);
  try {
    if (message.partition >= 0 && message.partition < topic.partition_count) {
      line = &lines.line_of(topic, message.partition);
      const bool is_next =
          line->on_disk.empty() && topic.barrier() == kSerialEnd && survey_.is_done();
      if (is_next && !line->is_recalled && lines.schedule.has_room(*line) && !pacing.must_wait() &&
          use_settings(*line, settings)) {
        return enqueue(*line, message, is_queued);
      }
    }
  } catch (const std::bad_alloc&) {
    if (!is_queued) unqueued.add(topic.topic, message);
    throw;
  }
  unqueued.add(topic.topic, message);
  if (settings.message_timeout > 0)
    expiry_.note(message.serial, message.enqueued_at + settings.message_timeout);
  const bool is_first = line->on_disk.empty();
  lines.mark(*line, {message.serial, message.serial + 1});
  has_work_ |= is_first;
}

void Replay::feed() {
  pacing.observe();
  if (!has_work()) return end_gathering();
  slice_bytes_ = kSliceBytes;
  const int64_t count_before = unqueued.count();
  while (slice_bytes_ > 0 && (has_work_ = step())) slice_bytes_ -= kStepBytes;
  unqueued.report_failures();
  end_gathering();
  if (unqueued.count() < count_before) outlet_.expedite();
  if (unqueued.count() == 0 && survey_.is_done()) reader_.clear();
}

// Does the most urgent work for which a section is in memory. If there is no such work, it starts
// one of the reads that are wanted, in rotation. False if there is nothing to do but wait.
bool Replay::step() {
  std::vector<Serial> wanted;
  if (const auto section = reader_.find(survey_.next())) {
    survey_.take(*section);
    slice_bytes_ -= std::ssize(section->entries);
    return true;
  }
  if (const Serial serial = expiry_.next(); serial != kSerialEnd) {
    if (const auto section = reader_.find(serial)) {
      expiry_.sweep(*section);
      slice_bytes_ -= std::ssize(section->file.bytes);
      return true;
    }
    wanted.push_back(serial);
  }
  const Schedule& schedule = lines.schedule;
  if (serve_if_read(schedule.first_to_place(), wanted) ||
      serve_if_read(schedule.first_with_room(true), wanted) ||
      serve_if_read(schedule.first_with_room(false), wanted) || serve_starving(wanted)) {
    return true;
  }
  if (!survey_.is_done() &&
      (is_survey_urgent() || (wanted.empty() && schedule.has_pool_room(true))))
    wanted.push_back(survey_.next());
  if (wanted.empty() || reader_.is_busy()) return false;
  const Serial chosen = wanted[reads_++ % wanted.size()];
  if (const Line* starving = schedule.first_starving(chosen);
      starving && starving->listed_at == chosen)
    last_starving_read_ = chosen;
  return reader_.read(chosen);
}

bool Replay::serve_if_read(Line* line, std::vector<Serial>& wanted) {
  if (line == nullptr) return false;
  if (line->on_disk.skip_gone(store_.segments())) {
    line->partition < 0 ? lines.schedule.update_all(line->topic) : lines.schedule.update(*line);
    return true;
  }
  const Serial cursor = line->on_disk.first();
  if (cursor >= survey_.next()) return false;
  const std::shared_ptr<LoadedSection> section = reader_.find(cursor);
  if (!section) {
    wanted.push_back(cursor);
    return false;
  }
  // Sorting can move any cursor back, so the line may no longer be the one to serve.
  if (section->sorted_at != lines.revision()) {
    placement.sort(*section);
    slice_bytes_ -= std::ssize(section->entries);
  } else {
    line->partition < 0 ? placement.place(line->topic, *section) : serve(*line, *section);
  }
  return true;
}

// The reads for starving lines go round the segments in order, so no line waits more than a round.
bool Replay::serve_starving(std::vector<Serial>& wanted) {
  const Schedule& schedule = lines.schedule;
  const auto unserved = [&](Serial from) {
    Line* line = schedule.first_starving(from);
    return line != nullptr && line->listed_at < survey_.next() ? line : nullptr;
  };
  for (const auto& section : reader_.sections()) {
    Line* line = unserved(section->file.serials.begin);
    if (line != nullptr && section->covers(line->listed_at)) return serve_if_read(line, wanted);
  }
  Line* line = unserved(last_starving_read_ + 1);
  return serve_if_read(line != nullptr ? line : unserved(0), wanted);
}

void Replay::serve(Line& line, LoadedSection& section) {
  const Serial end = std::min(line.topic.barrier(), survey_.next());
  Serial cursor = section.file.serials.end;
  if (const auto found = section.runs.find(line.id); found != section.runs.end()) {
    StoredMessage stored;
    for (LoadedSection::Run& run = found->second; run.next < run.end; run.next++) {
      const LoadedSection::Entry& entry = section.next_of(run);
      if (!store_.segments().has(State::OnlyOnDisk, entry.serial)) continue;
      stored.decode(entry.body);
      if (entry.serial >= end || slice_bytes_ <= 0 || section.sorted_at != lines.revision() ||
          !take(line, entry.serial, stored, section.destinations[entry.destination])) {
        cursor = entry.serial;
        break;
      }
      slice_bytes_ -= std::ssize(entry.body);
    }
  }
  line.on_disk.drop_before(cursor);
  lines.schedule.update(line);
  if (line.is_flowing && !reader_.is_busy()) read_ahead(line, section.file.serials);
}

// Has the disk's thread read the line's next section while the IO thread serves the current
// section. A read that anything else needs comes first, or a fast line would keep the reader to
// itself.
void Replay::read_ahead(const Line& line, Range served) {
  const SegmentTable& segments = store_.segments();
  const Serial marked = std::min(line.on_disk.first_from(served.end), survey_.next());
  if (marked == kSerialEnd || marked < served.end) return;
  const Serial next = std::min(segments.next(State::OnlyOnDisk, marked), survey_.next());
  const Segment* segment = segments.holder_of(next);
  if (segment == nullptr || !segment->is_sealed || reader_.has(next)) return;
  const bool is_survey_elsewhere = !survey_.is_done() && survey_.next() != next;
  if (lines.schedule.needs_read_outside({served.begin, segment->end_serial}) ||
      (is_survey_elsewhere && is_survey_urgent()) || expiry_.next() != kSerialEnd) {
    return;
  }
  reader_.read(next);
}

// False if the line must wait with this message.
bool Replay::take(Line& line, Serial serial, const StoredMessage& stored,
                  const Destination& destination) {
  const Topic& topic = line.topic.topic;
  Message message = unqueued.message_of(serial, stored);
  message.partition = line.partition;
  if (const Code error = expiry_.error_of(message, stored); error != Code::NoError) {
    recovered.remove(serial);
    unqueued.fail(topic, message, error);
    return true;
  }
  // Recovered batches ignore the memory limits. They all fitted in the last producer's memory, and
  // a later batch may be needed to prove that an earlier batch is stored.
  RecoveredBatches::Group* group = recovered.find(serial);
  const bool is_gathered = group != nullptr && group->number != nullptr;
  if (!is_gathered) line.is_gathering = false;
  if (!is_gathered && !lines.schedule.has_room(line)) return false;
  line.awaits_empty_queue =
      !use_settings(line, settings_of(topic, destination, stored, unqueued.is_inherited(serial)));
  if (line.awaits_empty_queue) return line.is_gathering = false;
  message.enqueued_at = std::max(message.enqueued_at, line.newest_enqueued_at);

  if (is_gathered) {
    if (const BatchPtr batch = recovered.gather(*group, topic, message)) {
      enqueue(line, batch);
      return true;
    }
    return group->number != nullptr;
  }
  if (group != nullptr) {
    recovered.note_possible_repeats(serial, 1);
    recovered.remove(serial);
  }
  unqueued.remove(topic, message, [&](bool& is_queued) { enqueue(line, message, is_queued); });
  return true;
}

// A message of format 1 takes the settings that its topic has now, and `acks=all` unless the
// program has opened the topic.
SendSettings Replay::settings_of(const Topic& topic, const Destination& destination,
                                 const StoredMessage& stored, bool is_inherited) const {
  SendSettings settings = destination.settings;
  if (!destination.has_settings) {
    settings = send_settings_of(topic.settings, context_.settings);
    settings.partitioner = destination.settings.partitioner;
    if (topic.users == 0) settings.acks = -1;
  }
  // No broker takes `acks` above 1, so such a message would otherwise wait for ever.
  if (settings.acks > 1 && is_inherited) settings.acks = -1;
  settings.request_timeout_ms = topic.settings.request_timeout_ms;
  settings.message_timeout = stored.timeout_ms * kMillisecond;
  return settings;
}

// A partition's batches all have the same settings, which the rules for their order rely on.
bool Replay::use_settings(Line& line, const SendSettings& settings) {
  if (line.in_memory.messages == 0) line.newest_enqueued_at = -kNever;
  if (line.settings == settings) return true;
  if (line.in_memory.messages > 0) return false;
  outlet_.use_settings(line.topic.topic, line.partition, settings);
  line.settings = settings;
  return true;
}

// The message is counted first, as its batch can settle before `enqueue` returns.
inline void Replay::enqueue(Line& line, const Message& message, bool& is_queued) {
  lines.schedule.add_load(line, memory_of(message));
  line.newest_enqueued_at = message.enqueued_at;
  outlet_.enqueue(line.topic.topic, message, is_queued);
}

void Replay::enqueue(Line& line, const BatchPtr& batch) {
  unqueued.remove_inherited(ranges_of(batch->serials));
  lines.schedule.add_load(line, memory_of(*batch));
  line.newest_enqueued_at = batch->last_enqueued_at;
  if (!std::exchange(line.is_gathering, true))
    gathering_.emplace_back(line.topic.topic.index, line.partition);
  outlet_.enqueue(line.topic.topic, batch);
}

// A broker that has restarted knows only a producer's last batch, whose answer then proves the
// earlier ones. So a partition sends none of its recovered batches until all are queued.
void Replay::end_gathering() {
  const auto has_ended = [this](std::pair<int32_t, int32_t> place) {
    SpooledTopic* topic = lines.find(place.first);
    if (topic == nullptr) return true;
    Line& line = lines.line_of(*topic, place.second);
    const Serial next = std::min({line.on_disk.first(), topic->barrier(), survey_.next()});
    if (line.is_gathering && next <= recovered.last_member()) return false;
    line.is_gathering = false;
    lines.schedule.update(line);
    return true;
  };
  if (std::erase_if(gathering_, has_ended) > 0) outlet_.resume();
}

void Replay::note_settled(const Batch& batch, bool is_answered) {
  SpooledTopic& topic = *lines.find(batch.topic_index);
  topic.unsettled -= static_cast<int64_t>(batch.count());
  if (unqueued.is_reporting()) return;
  Line& line = lines.line_of(topic, batch.partition);
  lines.schedule.add_load(line, negated(memory_of(batch)));
  if (is_answered) {
    line.has_progressed = true;
    line.refusal.code = Code::NoError;
    lines.schedule.set_flowing(line, true);
  }
  lines.schedule.update(line);
  wake();
}

void Replay::take_back(const Batch& batch) {
  SpooledTopic& topic = *lines.find(batch.topic_index);
  Line& line = lines.line_of(topic, batch.partition);
  const Ranges serials = ranges_of(batch.serials);
  if (batch.possibly_persisted() || batch.inherited)
    recovered.note_possible_repeats(serials.back().end - 1, static_cast<int64_t>(batch.count()));
  store_.forget_number(serials.front().begin);
  lines.schedule.add_load(line, negated(memory_of(batch)));
  for (const Range range : serials) {
    lines.mark(batch.partition < topic.partition_count ? line : topic.unplaced, range);
    if (line.settings && line.settings->message_timeout > 0)
      expiry_.note(range.begin, context_.now);
  }
  lines.schedule.update(line);
  // A section that was read earlier has not been checked for these messages.
  reader_.clear();
  unqueued.add(topic.topic, batch, serials);
  wake();
}

void Replay::purge() {
  const Ranges serials = store_.segments().list({State::OnlyOnDisk});
  if (serials.empty()) return;
  recovered.remove(serials);
  store_.settle(serials, 0);
  survey_.note_purge();
  for (const Range range : serials) {
    if (range.begin < survey_.next() || !unqueued.is_inherited(range.begin))
      expiry_.note(range.begin, context_.now);
  }
  wake();
}

void Replay::lose(const Ranges& serials) {
  recovered.remove(serials);
  unqueued.lose(serials);
  meter.note_loss();
  survey_.skip_lost();
}

void Replay::free_unused() {
  reader_.drop_unused();
  pacing.observe();
  wake();
}

void Replay::stop() {
  has_work_ = false;
  reader_.stop();
}

void Replay::check_invariants() const {
  lines.check_invariants();
  unqueued.check_invariants();
  meter.check_invariants(lines.schedule.queued_bytes());
}

}  // namespace shim::spool
