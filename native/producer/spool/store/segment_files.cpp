#include "producer/spool/store/segment_files.h"

#include "runtime/assertion.h"

namespace shim::spool {
namespace {

// Mapped pages are resident memory.
constexpr size_t kMappedMax = 6;

constexpr Micros kUnusedFilesKept = 2 * kSecond;

}  // namespace

SegmentFiles::SegmentFiles(Context& context, Contents& contents, const Sizes& sizes,
                           const Progress& progress)
    : context_(context),
      contents_(contents),
      sizes_(sizes),
      progress_(progress),
      idle_timer_(context.timers, [this] {
        for (const std::string& name : std::exchange(not_removed_, {})) discard(leaving_.at(name));
        discard_unused();
      }) {
  for (const auto& [number, segment] : contents.segments.by_number)
    used_bytes_ += sizes.in_whole_blocks(segment.file_bytes);
}

void SegmentFiles::clean_up_leftovers() {
  const auto discard_all = [this](std::vector<FileInfo>& files, const File& kind) {
    for (const auto& [name, bytes] : std::exchange(files, {})) {
      used_bytes_ += sizes_.in_whole_blocks(bytes);
      discard({name, bytes, nullptr, kind.is_damaged, kind.is_replaced});
    }
  };
  discard_all(contents_.leftovers, {});
  discard_all(contents_.replaced, {.is_replaced = true});
  discard_all(contents_.unusable, {.is_damaged = true});
  for (const uint64_t number : std::exchange(contents_.unsealed, {}))
    cut(*contents_.segments.find(number));
}

bool SegmentFiles::has_room_for(size_t bytes) const {
  // With nothing to wait for, a message would otherwise be refused for ever.
  return used_bytes_ == 0 || used_bytes_ + progress_.excess_bytes() + bytes <= sizes_.for_messages;
}

SegmentFiles::Opened SegmentFiles::open(size_t bytes) {
  collect();
  if (failure_) throw *std::exchange(failure_, std::nullopt);
  if (ready_ && ready_->bytes < bytes) discard(*std::exchange(ready_, std::nullopt));
  if (!ready_) {
    if (!in_preparation_ && !prepare(sizes_.in_whole_blocks(std::max(bytes, sizes_.segment)))) {
      discard_unused();
      is_full_ = true;
      return {.refusal = Code::LocalQueueFull};
    }
    in_preparation_->is_awaited = true;
    return {.refusal = Code::LocalInProgress};
  }
  const uint64_t number = contents_.segments.next_number - 1;
  idle_timer_.set(context_.now + kUnusedFilesKept);
  Segment& segment = contents_.segments.by_number.try_emplace(number, number).first->second;
  segment.file_bytes = ready_->bytes;
  segment.is_sealed = false;
  segment.mapping = std::exchange(ready_, std::nullopt)->mapping;
  return {&segment};
}

void SegmentFiles::prepare_ahead() {
  if (!ready_ && !in_preparation_) prepare(sizes_.segment);
}

// A spare is renamed before it gets its header, so that a kill leaves no header under another name
// but that of a segment which has settled.
bool SegmentFiles::prepare(size_t bytes) {
  const bool reuses = !spares_.empty() && bytes == sizes_.segment;
  if (!reuses && !has_room_for(bytes)) return false;
  const auto job = std::make_shared<Preparation>();
  job->number = contents_.segments.next_number;
  const std::string name = FileName{FileKind::Messages, job->number}.text();
  job->file = reuses ? spares_.back() : File{name, bytes};
  job->work.emplace([disk = contents_.disk, &file = job->file, number = job->number, name] {
    if (file.mapping) {
      std::string renamed = name;
      disk->rename(file.name, name);
      file.name.swap(renamed);
    } else {
      file.mapping = disk->map(name, file.bytes);
    }
    std::ranges::copy(FileHeader{number}.encode(), file.mapping->bytes().data());
    clear_frames(file.mapping->bytes());
  });
  context_.commands.emplace_back(
      UseDisk{UseDisk::Lane::Files, [job] { job->finish(); }, [this] { collect(); }});
  reuses ? spares_.pop_back() : void(used_bytes_ += bytes);
  contents_.segments.next_number++;
  in_preparation_ = job;
  return true;
}

void SegmentFiles::Preparation::finish() {
  const std::lock_guard lock(mutex);
  if (is_done) return;
  work->run();
  is_done = true;
}

std::function<void()> SegmentFiles::preparation() const {
  return [job = in_preparation_] {
    if (job) job->finish();
  };
}

void SegmentFiles::collect() {
  if (!in_preparation_ || !in_preparation_->is_done) return;
  const std::shared_ptr<Preparation> job = std::exchange(in_preparation_, nullptr);
  DiskFailure& failure = job->work->failure;
  if (!failure) {
    ready_ = std::move(job->file);
    return idle_timer_.set(context_.now + kUnusedFilesKept);
  }
  if (job->is_awaited) failure_ = std::move(failure);
  job->file.mapping ? discard(std::move(job->file)) : void(used_bytes_ -= job->file.bytes);
  made_room();
}

void SegmentFiles::seal(Segment& segment) {
  std::ranges::copy(segment.sealed_header().encode(), segment.mapping->bytes().data());
  segment.is_sealed = true;
  mapped_.push_back(segment.number);
  if (mapped_.size() > kMappedMax) unmap(*contents_.segments.find(mapped_.front()));
}

// Unmapping takes a while, and happens where the last reference goes.
void SegmentFiles::unmap(Segment& segment) {
  if (!segment.mapping) return;
  std::erase(mapped_, segment.number);
  segment.seek_points = {};
  run_on_disk(
      context_, UseDisk::Lane::Files, [mapping = std::move(segment.mapping)] {},
      [](const DiskFailure& /*failure*/) {});
}

// If it fails, the next producer finds the segment's end again.
void SegmentFiles::cut(Segment& segment) {
  run_on_disk(
      context_, UseDisk::Lane::Files,
      [disk = contents_.disk, name = segment.name(), header = segment.sealed_header()] {
        disk->rewrite(name, header.encode(), header.sealed_bytes);
      },
      [this, number = segment.number](const DiskFailure& failure) {
        Segment* cut = contents_.segments.find(number);
        if (failure || cut == nullptr) return;
        used_bytes_ -= sizes_.in_whole_blocks(std::exchange(cut->file_bytes, cut->end.offset));
        used_bytes_ += sizes_.in_whole_blocks(cut->file_bytes);
        made_room();
      });
}

void SegmentFiles::release(uint64_t number) {
  Segment segment = contents_.segments.extract(number);
  std::erase(mapped_, number);
  File file{segment.name(), segment.file_bytes, std::move(segment.mapping), segment.is_damaged};
  // While the disk may be full, its room is worth more than a spare.
  if (file.is_damaged || !file.mapping || !file.mapping->is_sound() || progress_.has_failed() ||
      file.bytes != sizes_.segment || mapped_.size() + spares_.size() >= kMappedMax) {
    return discard(std::move(file));
  }
  spares_.push_back(std::move(file));
  idle_timer_.set_no_later_than(context_.now + kUnusedFilesKept);
  made_room();
}

void SegmentFiles::replace(std::span<const uint64_t> numbers, Segment packed) {
  Segment& first = *contents_.segments.find(numbers.front());
  used_bytes_ += sizes_.in_whole_blocks(packed.file_bytes);
  used_bytes_ -= sizes_.in_whole_blocks(first.file_bytes);
  first = std::move(packed);
  for (const uint64_t number : numbers.subspan(1)) {
    const Segment replaced = contents_.segments.extract(number);
    discard({.name = replaced.name(), .bytes = replaced.file_bytes, .is_replaced = true});
  }
  made_room();
}

void SegmentFiles::discard(File file) {
  const std::string name = file.name;
  leaving_[name] = {name, file.bytes, nullptr, file.is_damaged, file.is_replaced};
  const UseDisk::Lane lane = file.is_replaced ? UseDisk::Lane::Sync : UseDisk::Lane::Files;
  run_on_disk(
      context_, lane,
      [disk = contents_.disk, file = std::move(file)]() mutable {
        file.mapping = nullptr;  // Windows removes no mapped file.
        dispose_of(*disk, file);
      },
      [this, name](const DiskFailure& failure) {
        if (failure) {
          not_removed_.push_back(name);
          return idle_timer_.set_no_later_than(context_.now + kUnusedFilesKept);
        }
        used_bytes_ -= sizes_.in_whole_blocks(leaving_.extract(name).mapped().bytes);
        made_room();
      });
}

void SegmentFiles::dispose_of(Disk& disk, const File& file) {
  try {
    if (file.is_replaced) disk.sync_directory();
    if (!file.is_damaged) return disk.remove(file.name);
    const uint64_t number = FileName::parse(file.name).value_or(FileName{}).number;
    disk.rename(file.name, FileName{FileKind::Damaged, number}.text());
  } catch (const DiskError& error) {
    if (error.name != "ENOENT") throw;
  }
}

void SegmentFiles::discard_unused() {
  for (File& spare : std::exchange(spares_, {})) discard(std::move(spare));
  if (ready_) discard(*std::exchange(ready_, std::nullopt));
}

void SegmentFiles::made_room() {
  if (std::exchange(is_full_, false)) context_.signal();
}

void SegmentFiles::stop_preparing() {
  if (!in_preparation_) return;
  const std::lock_guard lock(in_preparation_->mutex);
  in_preparation_->is_done = true;
}

void SegmentFiles::close() {
  Disk& disk = *contents_.disk;
  if (in_preparation_) spares_.push_back(std::move(std::exchange(in_preparation_, nullptr)->file));
  if (ready_) spares_.push_back(*std::exchange(ready_, std::nullopt));
  std::vector<const Segment*> own;
  for (auto& [number, segment] : contents_.segments.by_number) {
    if (std::exchange(segment.mapping, nullptr)) own.push_back(&segment);
  }
  for (File& spare : spares_) spare.mapping = nullptr;
  for (const File& spare : spares_) dispose_of(disk, spare);
  for (const auto& [name, file] : leaving_) dispose_of(disk, file);
  for (const Segment* segment : own)
    disk.rewrite(segment->name(), segment->sealed_header().encode(), segment->end.offset);
}

void SegmentFiles::check_invariants() const {
  size_t bytes = ready_ ? ready_->bytes : 0;
  if (in_preparation_) bytes += in_preparation_->file.bytes;
  for (const File& spare : spares_) bytes += spare.bytes;
  for (const auto& [name, file] : leaving_) bytes += sizes_.in_whole_blocks(file.bytes);
  for (const auto& [number, segment] : contents_.segments.by_number)
    bytes += sizes_.in_whole_blocks(segment.file_bytes);
  SHIM_ASSERT(bytes == used_bytes_);
  SHIM_ASSERT(!ready_ || !in_preparation_);
}

}  // namespace shim::spool
