#include "producer/spool/segment_files.h"

namespace shim::spool {
namespace {

// Mapped pages are resident memory.
constexpr size_t kMappedMax = 6;

constexpr Micros kSparesKept = 2 * kSecond;

}  // namespace

SegmentFiles::SegmentFiles(Context& context, Contents& contents, const Sizes& sizes,
                           const Progress& progress)
    : context_(context),
      contents_(contents),
      sizes_(sizes),
      progress_(progress),
      idle_timer_(context.timers, [this] {
        for (const std::string& name : std::exchange(not_removed_, {})) discard(leaving_.at(name));
        discard_spares();
      }) {
  for (const auto& [number, segment] : contents.segments.by_number)
    used_bytes_ += sizes.in_whole_blocks(segment.file_bytes);
  for (const FileInfo& spare : contents.spares) used_bytes_ += sizes.in_whole_blocks(spare.bytes);
}

void SegmentFiles::tidy_up() {
  for (const FileInfo& spare : std::exchange(contents_.spares, {}))
    discard({spare.name, spare.bytes});
  for (const uint64_t number : std::exchange(contents_.unsealed, {})) {
    if (Segment* segment = contents_.segments.find(number)) cut(*segment);
  }
}

bool SegmentFiles::has_room_for(size_t bytes) const {
  const size_t progress_excess =
      std::max(progress_.file_bytes(), sizes_.for_progress) - sizes_.for_progress;
  // With nothing to wait for, a message would otherwise be refused for ever.
  return used_bytes_ == 0 || used_bytes_ + progress_excess + bytes <= sizes_.for_messages;
}

Segment* SegmentFiles::open(size_t bytes) {
  SegmentTable& table = contents_.segments;
  Segment segment(table.next_number);
  segment.file_bytes = sizes_.in_whole_blocks(std::max(bytes, sizes_.segment));
  segment.is_sealed = false;
  const bool reuses = !spares_.empty() && segment.file_bytes == sizes_.segment;
  if (reuses) {
    segment.mapping = spares_.back().mapping;
  } else if (has_room_for(segment.file_bytes)) {
    segment.mapping = contents_.disk->map(segment.name(), segment.file_bytes);
    used_bytes_ += segment.file_bytes;
  } else {
    discard_spares();
    is_full_ = true;
    return nullptr;
  }
  const auto header = FileHeader{segment.number}.encode();
  std::ranges::copy(header, segment.mapping->bytes().data());
  clear_frames(segment.mapping->bytes());
  if (reuses) {
    File spare = std::move(spares_.back());
    spares_.pop_back();
    try {
      contents_.disk->rename(spare.name, segment.name());
    } catch (const DiskError&) {
      discard(std::move(spare));
      throw;
    }
  }
  idle_timer_.set(context_.now + kSparesKept);
  return &table.by_number.emplace(table.next_number++, std::move(segment)).first->second;
}

void SegmentFiles::seal(Segment& segment) {
  std::ranges::copy(segment.sealed_header().encode(), segment.mapping->bytes().data());
  segment.is_sealed = true;
  mapped_.push_back(segment.number);
  if (mapped_.size() <= kMappedMax) return;
  Segment& oldest = *contents_.segments.find(mapped_.front());
  mapped_.pop_front();
  // Unmapping takes a while, and happens where the last reference goes.
  run_on_disk(
      context_, UseDisk::Lane::Files, [mapping = std::move(oldest.mapping)] {},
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

void SegmentFiles::prepare() {
  if (!spares_.empty() || !in_preparation_.empty() || !has_room_for(sizes_.segment)) return;
  const auto spare = std::make_shared<File>(
      File{FileName{FileKind::Spare, ++spares_made_}.text(), sizes_.segment});
  run_on_disk(
      context_, UseDisk::Lane::Files,
      [disk = contents_.disk, spare] { spare->mapping = disk->map(spare->name, spare->bytes); },
      [this, spare](const DiskFailure& failure) {
        in_preparation_.clear();
        failure ? void(used_bytes_ -= spare->bytes) : spares_.push_back(std::move(*spare));
        made_room();
      });
  in_preparation_ = spare->name;
  used_bytes_ += spare->bytes;
}

void SegmentFiles::release(uint64_t number) {
  Segment segment = std::move(contents_.segments.by_number.extract(number).mapped());
  std::erase(mapped_, number);
  File file{segment.name(), segment.file_bytes, std::move(segment.mapping)};
  if (segment.is_damaged) file.set_aside_as = FileName{FileKind::Damaged, number}.text();
  if (segment.is_damaged || !file.mapping || !file.mapping->is_sound() ||
      file.bytes != sizes_.segment || mapped_.size() + spares_.size() >= kMappedMax) {
    return discard(std::move(file));
  }
  spares_.push_back(std::move(file));
  idle_timer_.set_no_later_than(context_.now + kSparesKept);
  made_room();
}

void SegmentFiles::discard(File file) {
  const std::string name = file.name;
  leaving_[name] = {name, file.bytes, nullptr, file.set_aside_as};
  run_on_disk(
      context_, UseDisk::Lane::Files,
      [disk = contents_.disk, file = std::move(file)]() mutable {
        file.mapping = nullptr;  // Windows removes no mapped file.
        dispose_of(*disk, file);
      },
      [this, name](const DiskFailure& failure) {
        if (failure) {
          not_removed_.push_back(name);
          return idle_timer_.set_no_later_than(context_.now + kSparesKept);
        }
        used_bytes_ -= sizes_.in_whole_blocks(leaving_.extract(name).mapped().bytes);
        made_room();
      });
}

void SegmentFiles::dispose_of(Disk& disk, const File& file) {
  try {
    file.set_aside_as.empty() ? disk.remove(file.name) : disk.rename(file.name, file.set_aside_as);
  } catch (const DiskError& error) {
    if (error.name != "ENOENT") throw;
  }
}

void SegmentFiles::discard_spares() {
  for (File& spare : std::exchange(spares_, {})) discard(std::move(spare));
}

void SegmentFiles::made_room() {
  if (std::exchange(is_full_, false)) context_.signal();
}

void SegmentFiles::close() {
  Disk& disk = *contents_.disk;
  std::vector<const Segment*> own;
  for (auto& [number, segment] : contents_.segments.by_number) {
    if (std::exchange(segment.mapping, nullptr)) own.push_back(&segment);
  }
  for (File& spare : spares_) spare.mapping = nullptr;
  for (const File& spare : spares_) dispose_of(disk, spare);
  for (const auto& [name, file] : leaving_) dispose_of(disk, file);
  if (!in_preparation_.empty()) dispose_of(disk, {in_preparation_});
  for (const Segment* segment : own)
    disk.rewrite(segment->name(), segment->sealed_header().encode(), segment->end.offset);
}

}  // namespace shim::spool
