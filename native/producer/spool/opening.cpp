#include "producer/spool/opening.h"

#include <charconv>

#include "producer/spool/sizes.h"

namespace shim::spool {
namespace {

// What a file system, a file manager or a repository leaves in an empty directory.
constexpr std::array kHarmlessNames{"lost+found", ".DS_Store", ".gitkeep"};

constexpr std::string_view kHolderTitle = "\npid ";

[[noreturn]] void refuse(const Disk& disk, const std::string& why) {
  throw std::runtime_error("The spool directory " + disk.path_of("") + " " + why);
}

void check_version(const Disk& disk, uint64_t version) {
  if (version <= kFormatVersion) return;
  refuse(disk, "has format version " + std::to_string(version) + ", and this release reads up to " +
                   std::to_string(kFormatVersion));
}

// 0 if there is none.
uint64_t number_after(std::string_view title, const std::string& text) {
  uint64_t number = 0;
  if (const size_t at = text.find(title); at != std::string::npos)
    std::from_chars(text.data() + at + title.size(), text.data() + text.size(), number);
  return number;
}

std::string read_lock_file(Disk& disk) {
  Buffer text;
  salvage(disk, kLockName, {0, 128}, text);
  return std::string(as_text(text.bytes()));
}

void take_lock(Disk& disk) {
  const std::string text = read_lock_file(disk);
  check_version(disk, number_after(kLockTitle, text));
  if (!text.starts_with(kLockTitle)) {
    for (const auto& [name, bytes] : disk.list()) {
      if (name != kLockName && !FileName::parse(name) &&
          std::ranges::count(kHarmlessNames, name) == 0)
        refuse(disk, "is not a spool: it holds \"" + name + "\"");
    }
  }
  if (disk.lock(kLockName)) return;
  const uint64_t holder = number_after(kHolderTitle, read_lock_file(disk));
  refuse(disk, "is in use by another producer" +
                   (holder == 0 ? "" : ", in process " + std::to_string(holder)));
}

class Survey {
 public:
  explicit Survey(Contents& contents) : contents_(contents), disk_(*contents.disk) {}

  void run() {
    std::vector<FileInfo> files = disk_.list();
    std::ranges::sort(files, {}, &FileInfo::name);
    for (const FileInfo& file : files) {
      const std::optional<FileName> name = FileName::parse(file.name);
      if (!name) continue;
      if (name->kind == FileKind::Messages) add_segment(name->number, file);
      if (name->kind == FileKind::Spare) contents_.spares.push_back(file);
      if (name->kind == FileKind::Damaged) note_used(name->number);
      if (name->kind == FileKind::Progress && name->number <= progress_.size())
        read_progress(name->number - 1, file);
    }
    apply_progress();
    find_missing_segments();
  }

  size_t progress_bytes(size_t slot) const { return progress_[slot].bytes.size(); }

 private:
  struct ProgressText {
    Buffer bytes;
    FileHeader header;
  };

  void note_used(uint64_t segment) {
    contents_.segments.next_number = std::max(contents_.segments.next_number, segment + 1);
  }

  void note_damage(const std::string& name, Extent extent, const char* consequence) {
    contents_.damage.push_back(describe_damage(disk_, name, extent) + ": " + consequence);
  }

  void add_segment(uint64_t number, const FileInfo& file) {
    Segment& segment = contents_.segments.by_number.try_emplace(number, number).first->second;
    segment.file_bytes = file.bytes;
    note_used(number);
    salvage(disk_, file.name, {0, FileHeader::kBytes}, buffer_);
    check_version(disk_, FileHeader::version_of(buffer_.bytes()));
    const FileHeader header = FileHeader::decode(buffer_.bytes()).value_or(FileHeader{});
    if (header.number == number && header.sealed_bytes >= FileHeader::kBytes &&
        header.count_or_stamp < (1U << kIndexBits)) {
      segment.end = {segment.end.stamp, header.sealed_bytes, header.count_or_stamp};
      return;
    }
    // A kill leaves zeros in a new file, and can tear the rest of a header.
    const bool is_blank = std::ranges::count(buffer_.bytes(), 0) == std::ssize(buffer_);
    if (!FileHeader::has_magic(buffer_.bytes()) && !is_blank) {
      segment.is_damaged = true;
      note_damage(file.name, {0, buffer_.size()}, "its messages are still looked for");
    }
    salvage(disk_, file.name, {FileHeader::kBytes, std::min<size_t>(file.bytes, INT32_MAX)},
            buffer_);
    const FrameScan scan = scan_frames(buffer_.bytes(), segment.start());
    segment.end = scan.end;
    if (!segment.is_damaged) contents_.unsealed.push_back(number);
    if (scan.is_torn) {
      contents_.torn_tails.push_back("Cut a torn tail from " + disk_.path_of(file.name) +
                                     " at byte " + std::to_string(scan.end.offset));
    }
  }

  void read_progress(size_t slot, const FileInfo& file) {
    auto& [bytes, header] = progress_[slot];
    salvage(disk_, file.name, {0, std::min<size_t>(file.bytes, INT32_MAX)}, bytes);
    check_version(disk_, FileHeader::version_of(bytes.bytes()));
    const Bytes start = bytes.bytes().first(std::min(bytes.size(), FileHeader::kBytes));
    if (const auto decoded = FileHeader::decode(start); decoded && decoded->number < INT64_MAX) {
      header = *decoded;
      contents_.last_generation = std::max(contents_.last_generation, header.number);
    } else if (!start.empty() && start.front() != 0) {
      note_damage(file.name, {0, start.size()}, "messages that had settled may be sent again");
    }
  }

  // Each record is a fact, so whatever is sound counts, from the oldest file to the newest.
  void apply_progress() {
    std::array<size_t, 4> slots{0, 1, 2, 3};
    std::ranges::sort(slots, {}, [this](size_t slot) { return progress_[slot].header.number; });
    for (const size_t slot : slots) {
      const auto& [bytes, header] = progress_[slot];
      if (header.number == 0) continue;
      FrameScan scan =
          scan_frames(bytes.bytes().subspan(FileHeader::kBytes), {header.count_or_stamp});
      if (scan.frames.empty()) scan.holes.push_back({FileHeader::kBytes, bytes.size()});
      for (const auto& [index, body] : scan.frames) {
        std::optional<ProgressRecord> record = ProgressRecord::decode(body);
        if (!record) continue;
        if (index == 0) contents_.progress[slot].generation = header.number;
        apply(std::move(*record));
      }
      if (header.number != contents_.last_generation) continue;
      for (const Extent hole : scan.holes) {
        note_damage(FileName{FileKind::Progress, slot + 1}.text(), hole,
                    "messages that were sent may be sent again");
      }
    }
  }

  void apply(ProgressRecord record) {
    for (const Range range : record.settled) {
      contents_.segments.settle(range);
      note_used(segment_of(range.end - 1));
      const uint64_t first_whole = segment_of(range.begin + serial_of(1) - 1);
      if (first_whole < segment_of(range.end))
        finished_.push_back({first_whole, segment_of(range.end)});
    }
    for (NumberedBatch& batch : record.numbered) {
      note_used(segment_of(batch.members.back().end - 1));
      const Serial first = batch.members.front().begin;
      contents_.numbered[first] = std::move(batch);
    }
  }

  // Segments are numbered without gaps, and each is recorded as settled before it is removed.
  void find_missing_segments() {
    if (contents_.last_generation == 0) return;
    for (const auto& [number, segment] : contents_.segments.by_number)
      finished_.push_back({number, number + 1});
    finished_.push_back({contents_.segments.next_number, contents_.segments.next_number});
    std::ranges::sort(finished_, {}, &Range::begin);
    for (uint64_t next = 1; const Range range : finished_) {
      if (range.begin > next) {
        contents_.damage.push_back(std::to_string(range.begin - next) +
                                   " spool file(s) are missing, from " +
                                   disk_.path_of(FileName{FileKind::Messages, next}.text()) +
                                   " on: their messages are lost, unless they had been sent");
      }
      next = std::max(next, range.end);
    }
  }

  Contents& contents_;
  Disk& disk_;
  Buffer buffer_;
  std::array<ProgressText, std::tuple_size_v<ProgressFiles>> progress_;
  Ranges finished_;  // Of segments' numbers.
};

// False if the device cannot give it.
bool read_part(Disk& disk, const std::string& name, size_t offset, size_t bytes, Buffer& out) {
  const size_t before = out.size();
  try {
    out.resize(before + disk.read(name, offset, {out.extend(bytes), bytes}));
    return true;
  } catch (const DiskError& error) {
    out.resize(before);
    if (error.name != "ENOENT" && error.name != "EIO") throw;
    return error.name == "ENOENT";
  }
}

}  // namespace

Contents open_spool(std::shared_ptr<Disk> disk, const SpoolSettings& settings, int64_t process_id) {
  take_lock(*disk);
  Contents contents{std::move(disk)};
  Survey survey(contents);
  survey.run();
  const std::string text = std::string(kLockTitle) + std::to_string(kFormatVersion) +
                           std::string(kHolderTitle) + std::to_string(process_id) + "\n";
  contents.disk->rewrite(kLockName, as_bytes(text), text.size());
  // They exist from the start, so that a full disk cannot keep the spool from draining.
  for (size_t slot = 0; ProgressFile & file : contents.progress) {
    const size_t found = survey.progress_bytes(slot);
    file.name = FileName{FileKind::Progress, ++slot}.text();
    file.mapping = contents.disk->map(
        file.name, found >= settings.block_bytes ? found : Sizes(settings).progress_file);
  }
  return contents;
}

void salvage(Disk& disk, const std::string& name, Extent extent, Buffer& out) {
  constexpr size_t kPieceBytes = 4096;
  out.clear();
  if (extent.end <= extent.begin ||
      read_part(disk, name, extent.begin, extent.end - extent.begin, out)) {
    return;
  }
  for (size_t at = extent.begin; at < extent.end; at += kPieceBytes - at % kPieceBytes) {
    const size_t bytes = std::min(kPieceBytes - at % kPieceBytes, extent.end - at);
    if (!read_part(disk, name, at, bytes, out)) std::memset(out.extend(bytes), 0, bytes);
  }
}

std::string describe_damage(const Disk& disk, const std::string& name, Extent extent) {
  return "Spool file " + disk.path_of(name) + " is damaged from byte " +
         std::to_string(extent.begin) + " to " + std::to_string(extent.end);
}

}  // namespace shim::spool
