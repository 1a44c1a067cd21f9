#include "producer/spool/replay/recovered_batches.h"

namespace shim::spool {
namespace {

// Kafka's default for `producer.id.expiration.ms`.
constexpr int64_t kProducerIdLifeMs = int64_t{24} * 3600 * 1000;

constexpr Micros kAgeWarningInterval = 60 * kSecond;

}  // namespace

RecoveredBatches::RecoveredBatches(Context& context, Store& store, Outlet& outlet, Lines& lines)
    : context_(context),
      store_(store),
      outlet_(outlet),
      lines_(lines),
      in_doubt_until_(store.contents().next_serial) {
  const SegmentTable& segments = store.segments();
  std::vector<Serial> useless;
  for (const auto& [first, batch] : store.contents().numbered) {
    const auto group = std::make_shared<Group>(Group{nullptr, batch.number.partition, first});
    for (const Range range : batch.members) {
      for (Serial one = range.begin; (one = segments.next(State::Unsettled, one)) < range.end;
           one++) {
        group->members.push_back(one);
        members_[one] = group;
      }
    }
    if (std::ssize(group->members) == count_of(batch.members)) {
      group->number = std::make_shared<const BatchNumber>(batch.number);
    } else {
      useless.push_back(first);
    }
  }
  for (const Serial first : useless) store.forget_number(first);
}

BatchPtr RecoveredBatches::gather(Group& group, const Topic& topic, const Message& message) {
  const Serial expected = group.members[group.batch ? group.batch->count() : 0];
  if (message.serial < expected) return nullptr;
  if (message.serial > expected || (group.batch && group.batch->topic_index != topic.index)) {
    give_up_number(group);
    return nullptr;
  }
  if (group.batch) {
    append_any(*group.batch, message);
  } else {
    group.batch = outlet_.start_batch(topic, message);
  }
  if (group.batch->count() < group.members.size()) return nullptr;
  BatchPtr batch = std::move(group.batch);
  batch->partition = group.partition;
  batch->inherited = group.number;
  for (const Serial serial : batch->serials) members_.erase(serial);
  return batch;
}

// The line has gone past the members that were gathered.
void RecoveredBatches::give_up_number(Group& group) {
  if (!std::exchange(group.number, nullptr)) return;
  store_.forget_number(group.first);
  const BatchPtr batch = std::move(group.batch);
  if (!batch) return;
  SpooledTopic& topic = *lines_.find(batch->topic_index);
  LineRanges gathered;
  gathered.add({batch->serials.front(), batch->serials.back() + 1});
  lines_.place_again(topic, gathered);
}

void RecoveredBatches::gather_anew(const Topic& topic) {
  for (const auto& [serial, group] : members_) {
    if (group->batch && group->batch->topic_index == topic.index) group->batch = nullptr;
  }
}

void RecoveredBatches::remove(Serial serial) {
  if (Group* group = find(serial)) give_up_number(*group);
  members_.erase(serial);
}

void RecoveredBatches::remove(const Ranges& serials) {
  for (const Range range : serials) {
    for (auto at = members_.lower_bound(range.begin);
         at != members_.end() && at->first < range.end;)
      remove(at++->first);
  }
}

// In another cluster the id may be another producer's, or our own, whose batches would then pass
// for duplicates of these. A cluster that was made anew may have kept its name.
bool RecoveredBatches::is_recognisable(const Topic& topic, const BatchNumber& number) const {
  return number.cluster_id == outlet_.cluster_id() && number.producer.id != outlet_.producer_id() &&
         (number.topic_id == topic.id || number.topic_id == Uuid{} || topic.id == Uuid{});
}

// A broker counts a producer id's life from the timestamp of its last batch, and not from when that
// came. A broker that has forgotten the id takes the batch as new, and no reply shows that.
void RecoveredBatches::warn_if_forgotten(const Topic& topic, const Batch& batch) {
  if (batch.header.max_timestamp_ms > context_.settings.spool.unix_ms() - kProducerIdLifeMs ||
      context_.now < warned_of_age_at_ + kAgeWarningInterval) {
    return;
  }
  warned_of_age_at_ = context_.now;
  context_.log(kLogWarning, "SPOOL",
               std::to_string(batch.count()) + " message(s) may repeat in " + topic.name + " [" +
                   std::to_string(batch.partition) +
                   "], and so may others as old: their timestamps are over a day old, so the "
                   "broker may have forgotten their producer id");
}

void RecoveredBatches::note_possible_repeats(Serial last, int64_t count) {
  in_doubt_until_ = std::max(in_doubt_until_, last + 1);
  repeats_ += count;
  repeats_timer_.set(context_.now);
}

void RecoveredBatches::log_repeats() {
  if (repeats_ == 0) return;
  context_.log(kLogWarning, "SPOOL",
               std::to_string(std::exchange(repeats_, 0)) +
                   " message(s) may repeat: the broker cannot tell whether it has them, so they "
                   "are sent again");
}

}  // namespace shim::spool
