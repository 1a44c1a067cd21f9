#include "producer/spool/replay/placement.h"

namespace shim::spool {
namespace {

// This many messages without a key share a partition that is chosen late.
constexpr Serial kStickyRun = 1024;

constexpr size_t kQuestionBytesMax = size_t{1} << 20;
constexpr int32_t kNoAnswer = INT32_MIN;

int32_t answer_for(const SpooledTopic& topic, Serial serial) {
  const auto found = topic.answers.find(segment_of(serial));
  return found != topic.answers.end() && index_of(serial) < found->second.size()
             ? found->second[index_of(serial)]
             : kNoAnswer;
}

}  // namespace

int32_t Placement::late_partition(const SpooledTopic& topic, Partitioner partitioner,
                                  const LoadedSection::Entry& entry) const {
  const int32_t chosen = partition_for_key(partitioner, entry.key, topic.placement_count);
  if (chosen >= 0) return chosen;
  const bool sticks = chosen == kStickyPartition && context_.settings.sticky_linger > 0;
  return static_cast<int32_t>(Random(sticks ? entry.serial / kStickyRun : entry.serial)
                                  .below(static_cast<uint32_t>(topic.placement_count)));
}

// `kNoAnswer` if a partitioner callback must choose.
int32_t Placement::wanted_partition(const SpooledTopic& topic, const LoadedSection& section,
                                    const LoadedSection::Entry& entry) const {
  const auto is_gone = [&](int32_t one) {
    return topic.moves_unroutable && one >= topic.partition_count;
  };
  int32_t partition = entry.partition;
  if (partition != kUnassignedPartition && !(entry.is_partition_chosen && is_gone(partition)))
    return std::max(partition, kInvalid);
  partition = entry.asks_partitioner ? answer_for(topic, entry.serial) : kUnassignedPartition;
  if (is_gone(partition)) return kNoAnswer;
  if (partition != kUnassignedPartition) return partition;
  return late_partition(topic, section.destinations[entry.destination].settings.partitioner, entry);
}

// A partition that exists, or one of the topic's other lines, or `kInvalid`.
int32_t Placement::route(SpooledTopic& topic, const LoadedSection& section,
                         const LoadedSection::Entry& entry) {
  if (topic.partition_count == 0)
    return topic.has_invalid_name ? kInvalid : SpooledTopic::kUnplaced;
  const bool can_move = entry.is_partition_chosen || entry.partition == kUnassignedPartition;
  RecoveredBatches::Group* group = recovered_.find(entry.serial);
  if (group != nullptr && group->partition >= topic.partition_count && can_move &&
      topic.moves_unroutable) {
    recovered_.give_up_number(*group);
    group = nullptr;
  }
  const int32_t partition =
      group != nullptr ? group->partition : wanted_partition(topic, section, entry);
  if (partition == kNoAnswer) return SpooledTopic::kUnplaced;
  if (partition < 0) return kInvalid;
  if (partition < topic.partition_count) return partition;
  topic.missing_partition = partition;
  topic.unroutable_since = std::min(topic.unroutable_since, context_.now);
  topic.can_move_unroutable |= can_move;
  return SpooledTopic::kUnroutable;
}

Line& Placement::line_for(SpooledTopic& topic, const LoadedSection& section,
                          const LoadedSection::Entry& entry) {
  const int32_t partition = route(topic, section, entry);
  if (partition >= 0) return lines_.line_of(topic, partition);
  return partition == SpooledTopic::kUnroutable ? topic.unroutable : topic.unplaced;
}

// A counting sort: the first pass finds each entry's line, and the second puts the entries in
// place.
void Placement::sort(LoadedSection& section) {
  if (section.sorted_at == lines_.revision()) return;
  section.sorted_at = lines_.revision();
  constexpr uint32_t kNoLine = UINT32_MAX;
  constexpr size_t kKeysAhead = 16;
  const std::vector<LoadedSection::Entry>& entries = section.entries;
  std::vector<SpooledTopic*> topics(section.destinations.size());
  std::vector<std::pair<Line*, LoadedSection::Run>> runs;
  std::vector<uint32_t> run_of_entry(entries.size(), kNoLine);
  for (size_t i = 0; i < entries.size(); i++) {
    const LoadedSection::Entry& entry = entries[i];
    if (entry.partition == kUnassignedPartition && i + kKeysAhead < entries.size())
      prefetch(entries[i + kKeysAhead].key.data);
    if (!store_.segments().has(State::OnlyOnDisk, entry.serial)) continue;
    has_seen_callback |= entry.asks_partitioner;
    SpooledTopic*& topic = topics[entry.destination];
    if (topic == nullptr) topic = &lines_.retain(section.destinations[entry.destination].topic);
    Line& line = line_for(*topic, section, entry);
    if (line.sorting_index >= runs.size() || runs[line.sorting_index].first != &line) {
      line.sorting_index = static_cast<uint32_t>(runs.size());
      runs.push_back({&line, {}});
    }
    run_of_entry[i] = line.sorting_index;
    runs[line.sorting_index].second.end++;
  }

  uint32_t count = 0;
  for (auto& [line, run] : runs) {
    run.next = count;
    count += std::exchange(run.end, count);
  }
  section.by_line.resize(count);
  for (uint32_t i = 0; i < entries.size(); i++) {
    if (run_of_entry[i] != kNoLine) section.by_line[runs[run_of_entry[i]].second.end++] = i;
  }
  section.runs.clear();
  section.runs.reserve(runs.size());
  for (const auto& [line, run] : runs) {
    section.runs[line->id] = run;
    lines_.mark(*line, {entries[section.by_line[run.next]].serial,
                        entries[section.by_line[run.end - 1]].serial + 1});
    if (line->partition == SpooledTopic::kUnroutable) lines_.schedule.update_all(line->topic);
  }
}

void Placement::place(SpooledTopic& topic, const LoadedSection& section) {
  Serial cursor = section.file.serials.end;
  const auto found = section.runs.find(topic.unplaced.id);
  for (LoadedSection::Run run = found == section.runs.end() ? LoadedSection::Run() : found->second;
       run.next < run.end; run.next++) {
    const LoadedSection::Entry& entry = section.next_of(run);
    if (!store_.segments().has(State::OnlyOnDisk, entry.serial)) continue;
    const Message message = unqueued_.message_of(entry.serial, LoadedSection::message_of(entry));
    if (route(topic, section, entry) == kInvalid) {
      recovered_.remove(entry.serial);
      unqueued_.fail(topic.topic, message,
                     topic.has_invalid_name ? Code::TopicException : Code::LocalUnknownPartition);
      continue;
    }
    cursor = std::min(cursor, entry.serial);
    if (!ask(topic, message)) break;
  }
  topic.unplaced.on_disk.drop_before(cursor);
  lines_.schedule.update_all(topic);
}

// False if the message must wait for another question.
bool Placement::ask(SpooledTopic& topic, Message message) {
  const HandleId sender = message.ticket.sender;
  if (!outlet_.is_open(sender)) {
    note_answer(topic, message.serial, kUnassignedPartition);
    lines_.note_change();
    return true;
  }
  // The program may give the topic its partitioner later, and a built-in partitioner would place
  // these messages differently.
  if (unqueued_.is_inherited(message.serial) && topic.topic.users == 0 && !topic.was_opened &&
      !context_.settings.spool.has_default_partitioner) {
    topic.awaits_opening = true;
    return false;
  }
  message.ticket.flags |= Ticket::kAskPartitioner;
  message.enqueued_at = context_.now;
  if (topic.question) {
    Batch& batch = *topic.question->batch;
    return batch.first_sender == sender && batch.append(message, kQuestionBytesMax);
  }
  topics_asking_.insert(topic.topic.index);
  topic.question = {outlet_.start_batch(topic.topic, message), {}, ++last_question_};
  context_.signal();
  return true;
}

const WaitingChunk* Placement::question_for(HandleId handle) const {
  for (const int32_t index : topics_asking_) {
    const std::optional<WaitingChunk>& question = lines_.find(index)->question;
    if (question && question->batch->first_sender == handle) return &*question;
  }
  return nullptr;
}

void Placement::answer(HandleId handle, SpooledTopic& topic, uint32_t serial,
                       std::span<const int32_t> partitions) {
  if (!topic.question || topic.question->serial != serial) return;
  const Batch& batch = *topic.question->batch;
  if (batch.first_sender != handle) return;
  for (size_t i = 0; i < std::min(partitions.size(), batch.count()); i++) {
    // The topic may have shrunk while the callback ran.
    const bool exists = partitions[i] < topic.partition_count;
    note_answer(topic, batch.serials[i],
                exists ? std::max(partitions[i], kInvalid) : kUnassignedPartition);
  }
  lines_.note_change();
  withdraw_question(topic);
}

void Placement::note_answer(SpooledTopic& topic, Serial serial, int32_t partition) {
  std::vector<int32_t>& answers = topic.answers[segment_of(serial)];
  if (answers.size() <= index_of(serial)) answers.resize(index_of(serial) + 1, kNoAnswer);
  answers[index_of(serial)] = partition;
}

void Placement::withdraw_question(SpooledTopic& topic) {
  topic.question.reset();
  topics_asking_.erase(topic.topic.index);
  lines_.schedule.update(topic.unplaced);
}

void Placement::update(SpooledTopic& topic) {
  topic.was_opened |= topic.topic.users > 0;
  if (topic.was_opened && std::exchange(topic.awaits_opening, false))
    lines_.schedule.update(topic.unplaced);
  const int32_t count = topic.topic.partition_count;
  const bool has_invalid_name = count == 0 && topic.topic.rejection == Code::TopicException;
  if (count == topic.partition_count && has_invalid_name == topic.has_invalid_name) return;
  const bool has_shrunk = count < topic.partition_count;
  topic.partition_count = count;
  topic.placement_count =
      topic.placement_count == 0 ? count : std::min(topic.placement_count, count);
  topic.has_invalid_name = has_invalid_name;
  topic.unroutable_since = kNever;
  topic.moves_unroutable = false;
  if (has_shrunk) {
    recovered_.gather_anew(topic.topic);
    topic.for_each_line([](Line& line) { line.on_disk.clear(); });
    topic.unplaced.on_disk.add({serial_of(1), store_.contents().next_serial + 1});
  }
  lines_.place_again(topic, topic.unroutable.on_disk);
}

void Placement::review(SpooledTopic& topic) {
  update(topic);
  const SegmentTable& segments = store_.segments();
  std::erase_if(topic.answers, [&](const auto& answers) {
    return segment_of(std::min(segments.next(State::Unsettled, serial_of(answers.first)),
                               segments.next(State::OnlyOnDisk, serial_of(answers.first)))) >
           answers.first;
  });
  if (topic.question && !outlet_.is_open(topic.question->batch->first_sender))
    withdraw_question(topic);
  if (topic.unroutable.on_disk.empty()) return;
  outlet_.refresh_topic(topic.topic);
  // The broker that described the topic may be yet to hear of partitions that were added.
  if (!topic.can_move_unroutable ||
      context_.now < topic.unroutable_since + context_.settings.topic_propagation_max) {
    return;
  }
  topic.moves_unroutable = true;
  lines_.place_again(topic, topic.unroutable.on_disk);
}

}  // namespace shim::spool
