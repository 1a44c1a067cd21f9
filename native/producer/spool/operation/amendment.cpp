#include "producer/spool/operation/amendment.h"

#include "producer/spool/store/opening.h"
#include "producer/spool/store/progress_files.h"

namespace shim::spool {
namespace {

// The least and the default of `queue.spool.max.kbytes`.
constexpr size_t kSizeLimitMin = size_t{64} << 10;
constexpr size_t kSizeLimitDefault = size_t{1} << 30;

// The last producer's limit, which decides how large the progress files may be.
size_t size_limit_of(Disk& disk) {
  const size_t known = read_lock_text(disk).bytes_max;
  return known >= kSizeLimitMin ? known : kSizeLimitDefault;
}

// Holds the spool's lock for as long as it exists. Only `commit` changes any message's fate.
class Amendment {
 public:
  Amendment(const std::shared_ptr<Disk>& disk, const Amender& amender)
      : settings_{.bytes_max = size_limit_of(*disk)},
        stamp_(amender.random + 1),
        contents_(open_spool(disk, settings_, amender.process_id, amender.random)) {}
  Amendment(const Amendment&) = delete;
  Amendment& operator=(const Amendment&) = delete;
  ~Amendment() { contents_.disk->unlock(); }

  void mark_unsettled(Serial serial) {
    MessageStates& states = states_of(serial);
    states.clear(State::Failed, {serial, serial + 1});
    states.set(State::Unsettled, {serial, serial + 1});
  }

  void remove(Serial serial) {
    for (const State state : kStates) states_of(serial).clear(state, {serial, serial + 1});
  }

  // A batch that has lost a member is never sent under its old number. That must stay so when the
  // member is put back, or the broker could take the batch for a repeat of a later one.
  void forget_numbers_of_broken_batches() {
    std::erase_if(contents_.numbered, [this](const auto& entry) {
      return !std::ranges::all_of(entry.second.members, [this](Range range) {
        while (range.begin < range.end && contents_.segments.has(State::Unsettled, range.begin))
          range.begin++;
        return range.begin == range.end;
      });
    });
  }

  void commit() {
    for (auto& [cause, members] : contents_.failed) members = still_failed(members);
    std::erase_if(contents_.failed, [](const auto& entry) { return entry.second.empty(); });
    Buffer summary;
    contents_.summary().encode(summary);
    const ProgressRenewal renewal{.sizes = Sizes(settings_), .stamp = stamp_};
    renewal.run(*contents_.disk, contents_.progress, summary.bytes());
    contents_.disk->sync_directory();
  }

  // The next producer packs the files that still hold messages, and renames the damaged files.
  void remove_emptied_files() {
    for (const auto& [number, segment] : contents_.segments.by_number) {
      if (segment.states.is_empty() && !segment.is_damaged) contents_.disk->remove(segment.name());
    }
  }

 private:
  MessageStates& states_of(Serial serial) {
    Segment* segment = contents_.segments.holder_of(serial);
    if (segment == nullptr)
      throw std::runtime_error("The files of " + contents_.disk->path_of("") + " are changing");
    return segment->states;
  }

  Ranges still_failed(const Ranges& members) const {
    Ranges left;
    for (const Range range : members) {
      for (Serial one = range.begin; one < range.end; one++) {
        if (contents_.segments.has(State::Failed, one)) extend(left, {one, one + 1});
      }
    }
    return left;
  }

  const SpoolSettings settings_;
  const uint32_t stamp_;
  Contents contents_;
};

}  // namespace

int64_t retry_failed(const std::shared_ptr<Disk>& disk, const std::optional<std::string>& topic,
                     const Amender& amender) {
  Amendment amendment(disk, amender);
  amendment.forget_numbers_of_broken_batches();
  Inspection inspection(disk, {.failed = true, .topic = topic});
  int64_t count = 0;
  while (const std::optional<InspectedMessage> message = inspection.next()) {
    if (message->is_expired(amender.unix_ms)) continue;
    amendment.mark_unsettled(message->serial);
    count++;
  }
  amendment.commit();
  return count;
}

void drop_messages(const std::shared_ptr<Disk>& disk, const Selection& selection,
                   int64_t agreed_count, const Amender& amender) {
  Amendment amendment(disk, amender);
  Inspection inspection(disk, selection);
  int64_t count = 0;
  for (; const std::optional<InspectedMessage> message = inspection.next(); count++)
    amendment.remove(message->serial);
  if (count != agreed_count) {
    throw std::runtime_error("The spool directory " + disk->path_of("") + " now has " +
                             std::to_string(count) + " such message(s), not " +
                             std::to_string(agreed_count) + ", so none of them was dropped");
  }
  amendment.commit();
  amendment.remove_emptied_files();
}

}  // namespace shim::spool
