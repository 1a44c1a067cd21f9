#include "producer/spool/store/packer.h"

namespace shim::spool {
namespace {

// A segment whose messages are settling one after another would be packed for nothing.
constexpr Micros kQuietBeforePacking = 3 * kSecond;
constexpr Micros kQuietWhenShortOfRoom = 100 * kMillisecond;

constexpr Micros kPackingRetry = 2 * kSecond;
constexpr size_t kPackedAtOnceMax = 16;

// The size limit has room for one spare. A spare that could not be removed is written over.
std::string spare_name() { return FileName{FileKind::Spare, 1}.text(); }

}  // namespace

Packer::Packer(Context& context, Contents& contents, const Sizes& sizes, SegmentFiles& files,
               Host host)
    : context_(context),
      contents_(contents),
      sizes_(sizes),
      files_(files),
      host_(std::move(host)) {}

void Packer::note_change() {
  const Micros quiet = files_.is_short_of_room() ? kQuietWhenShortOfRoom : kQuietBeforePacking;
  timer_.set_no_later_than(std::max(retry_at_, context_.now + quiet));
}

bool Packer::is_sparse(const Segment& segment) const {
  const auto room = static_cast<int64_t>(sizes_.in_whole_blocks(segment.file_bytes));
  return 4 * segment.live_bytes <= (files_.is_short_of_room() ? 3 : 2) * room;
}

// Such a file is copied along with its neighbour, which keeps the files few.
bool Packer::is_small(const Segment& segment) const {
  return segment.is_packed && segment.file_bytes < sizes_.segment / 16;
}

// The first run of neighbours that is worth packing.
std::vector<uint64_t> Packer::choose() {
  const Micros quiet = files_.is_short_of_room() ? kQuietWhenShortOfRoom : kQuietBeforePacking;
  std::vector<uint64_t> run;
  size_t room = 0;
  size_t live_bytes = 0;
  bool has_sparse = false;
  const auto is_worthwhile = [&] {
    return has_sparse && sizes_.in_whole_blocks(live_bytes) < room;
  };
  for (const auto& [number, segment] : contents_.segments.by_number) {
    const auto bytes = static_cast<size_t>(std::max<int64_t>(segment.live_bytes, 1));
    bool is_fit = segment.is_sealed && !segment.is_damaged && !segment.states.is_empty() &&
                  (is_sparse(segment) || is_small(segment)) && bytes < sizes_.segment;
    if (is_fit &&
        (context_.now < segment.changed_at + quiet || !host_.is_durable(segment.receipt))) {
      if (is_sparse(segment)) note_change();
      is_fit = false;
    }
    if (!is_fit || live_bytes + bytes >= sizes_.segment || run.size() == kPackedAtOnceMax) {
      if (is_worthwhile()) return run;
      run.clear();
      room = live_bytes = 0;
      has_sparse = false;
    }
    if (!is_fit) continue;
    run.push_back(number);
    room += sizes_.in_whole_blocks(segment.file_bytes);
    live_bytes += bytes;
    has_sparse |= is_sparse(segment);
  }
  return is_worthwhile() ? run : std::vector<uint64_t>();
}

void Packer::start() {
  if (job_) return;
  if (!files_.has_room_to_pack()) return note_change();
  members_ = choose();
  if (members_.empty()) return;
  job_ = std::make_shared<Packing>(
      Packing{.name = spare_name(), .bytes_max = sizes_.segment, .block_bytes = sizes_.block});
  for (const uint64_t number : members_) {
    Segment& segment = *contents_.segments.find(number);
    Ranges needed;
    segment.states.list({State::Unsettled, State::OnlyOnDisk, State::Failed}, needed);
    job_->sources.push_back({SegmentSection(segment, 0), std::move(needed)});
    job_->source_blocks.push_back(sizes_.in_whole_blocks(segment.file_bytes) / sizes_.block);
    segment.is_being_packed = true;
  }
  run_on_disk(
      context_, UseDisk::Lane::Sync,
      [disk = contents_.disk, job = job_] {
        try {
          job->write(*disk);
        } catch (const DiskError&) {
          DiskWork([&] { disk->remove(job->name); }).run();
          throw;
        }
      },
      [this](const DiskFailure& failure) {
        job_->sources_taken > 0 ? rename() : give_up(failure.has_value());
      });
}

// The rename runs in the lane of the reads, so that no read finds another file than it expects.
void Packer::rename() {
  release_members_from(job_->sources_taken);
  for (const uint64_t number : members_) {
    Segment& member = *contents_.segments.find(number);
    member.is_being_replaced = true;
    files_.unmap(member);
  }
  const Segment& first = *contents_.segments.find(members_.front());
  run_on_disk(
      context_, UseDisk::Lane::Files,
      [disk = contents_.disk, from = job_->name, to = first.name()] {
        try {
          disk->rename(from, to);
        } catch (const DiskError&) {
          DiskWork([&] { disk->remove(from); }).run();
          throw;
        }
      },
      [this](const DiskFailure& failure) { failure ? give_up(true) : install(); });
}

void Packer::install() {
  Segment packed(members_.front());
  packed.end = job_->end;
  packed.end_serial = job_->end_serial;
  packed.file_bytes = packed.end.offset;
  packed.is_packed = true;
  packed.changed_at = context_.now;
  for (const uint64_t number : members_) {
    const Segment& member = *contents_.segments.find(number);
    packed.states.append(member.states);
    packed.receipt = std::max(packed.receipt, member.receipt);
  }
  packed.live_bytes = static_cast<int64_t>(packed.file_bytes);
  job_ = nullptr;
  files_.replace(members_, std::move(packed));
  members_.resize(1);
  release_members_from(0);
  timer_.set(context_.now);
}

// Unless the disk is at fault, the segments are not tried again before more of them has settled.
void Packer::give_up(bool has_disk_failed) {
  if (has_disk_failed) {
    retry_at_ = context_.now + kPackingRetry;
  } else {
    for (const uint64_t number : members_) {
      Segment& member = *contents_.segments.find(number);
      member.live_bytes = static_cast<int64_t>(sizes_.in_whole_blocks(member.file_bytes));
    }
  }
  job_ = nullptr;
  release_members_from(0);
  note_change();
}

void Packer::release_members_from(size_t first) {
  for (; members_.size() > first; members_.pop_back()) {
    Segment& segment = *contents_.segments.find(members_.back());
    segment.is_being_packed = segment.is_being_replaced = false;
    host_.on_released(segment);
  }
}

void Packer::close() {
  if (job_ || retry_at_ > 0) DiskWork([this] { contents_.disk->remove(spare_name()); }).run();
}

}  // namespace shim::spool
