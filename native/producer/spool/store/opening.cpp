#include "producer/spool/store/opening.h"

#include <charconv>

#include "producer/spool/store/progress_files.h"
#include "producer/spool/store/segment_reading.h"

namespace shim::spool {
namespace {

// What file systems, storage appliances and file managers add to a directory, besides hidden names.
constexpr std::array kHarmlessNames{"lost+found",   "System Volume Information",
                                    "$RECYCLE.BIN", "desktop.ini",
                                    "Thumbs.db",    "__MACOSX"};
constexpr std::string_view kHarmlessFirstCharacters = ".#@~";

// The subdirectories of the other producers that share the directory.
constexpr std::string_view kPartPrefix = "part-";

constexpr std::string_view kHolderTitle = "\npid ";
constexpr std::string_view kLimitTitle = "\nlimit ";

[[noreturn]] void refuse(const Disk& disk, const std::string& why) {
  throw std::runtime_error("The spool directory " + disk.path_of("") + " " + why);
}

// 0 if there is none.
uint64_t number_after(std::string_view title, const std::string& text) {
  uint64_t number = 0;
  if (const size_t at = text.find(title); at != std::string::npos)
    std::from_chars(text.data() + at + title.size(), text.data() + text.size(), number);
  return number;
}

// Empty if it cannot be read, as on SMB while another producer has the lock.
std::string read_lock_file(Disk& disk) {
  Buffer text;
  try {
    salvage(disk, kLockName, {0, 128}, text);
  } catch (const DiskError&) {
    return "";
  }
  return std::string(as_text(text.bytes()));
}

bool is_part_name(const std::string& name) {
  return name.starts_with(kPartPrefix) && name.size() > kPartPrefix.size() &&
         name[kPartPrefix.size()] != '0' &&
         name.find_first_not_of("0123456789", kPartPrefix.size()) == std::string::npos;
}

void refuse_foreign_files(Disk& disk) {
  const std::string* foreign = nullptr;
  const std::vector<FileInfo> files = disk.list();
  for (const auto& [name, bytes] : files) {
    if (FileName::parse(name)) return;
    const bool is_harmless = name == kLockName || std::ranges::count(kHarmlessNames, name) > 0 ||
                             name.find_first_of(kHarmlessFirstCharacters) == 0 ||
                             is_part_name(name);
    if (!is_harmless && foreign == nullptr) foreign = &name;
  }
  if (foreign != nullptr) refuse(disk, "is not a spool: it holds \"" + *foreign + "\"");
}

void take_lock(Disk& disk) {
  const std::string text = read_lock_file(disk);
  check_version(disk, number_after(kLockTitle, text));
  if (!text.starts_with(kLockTitle)) refuse_foreign_files(disk);
  if (disk.lock(kLockName)) return;
  const uint64_t holder = number_after(kHolderTitle, read_lock_file(disk));
  throw InUse("The spool directory " + disk.path_of("") + " is in use by another producer" +
              (holder == 0 ? "" : ", in process " + std::to_string(holder)));
}

bool is_lack_of_space(const DiskError& error) {
  return error.name == "ENOSPC" || error.name == "EDQUOT" || error.name == "EFBIG" ||
         error.name == "EIO";  // As a write to a mapped file fails.
}

// The last producer may have been killed with nothing synced, and its progress must be on the
// device before any is written over.
void take_over_progress(Contents& contents, const SpoolSettings& settings, uint32_t stamp) {
  Disk& disk = *contents.disk;
  const ProgressFiles& progress = contents.progress;
  const bool is_inherited = progress.last_generation > 0;
  if (const ProgressFile& newest = progress.files[progress.newest]; newest.generation > 0) {
    disk.write_again(newest.name);
    disk.sync(newest.name);
  }
  Buffer summary;
  contents.summary().encode(summary);
  const ProgressRenewal renewal{
      .sizes = Sizes(settings), .stamp = stamp, .must_sync = is_inherited};
  renewal.run(disk, contents.progress, summary.bytes());
}

}  // namespace

std::optional<bool> has_unsent(const std::shared_ptr<Disk>& disk) {
  try {
    take_lock(*disk);
  } catch (const InUse&) {
    return std::nullopt;
  }
  const bool has_any = read_contents(disk).segments.count(State::Unsettled) > 0;
  disk->unlock();
  return has_any;
}

LockText read_lock_text(Disk& disk) {
  const std::string text = read_lock_file(disk);
  return {number_after(kLockTitle, text), number_after(kHolderTitle, text),
          number_after(kLimitTitle, text)};
}

Contents open_spool(std::shared_ptr<Disk> disk, const SpoolSettings& settings, int64_t process_id,
                    uint32_t random) {
  take_lock(*disk);
  Contents contents = read_contents(std::move(disk));
  contents.sample = sample_backlog(*contents.disk, contents.segments);
  const std::string text = std::string(kLockTitle) + std::to_string(kFormatVersion) +
                           std::string(kHolderTitle) + std::to_string(process_id) +
                           std::string(kLimitTitle) + std::to_string(settings.bytes_max) + "\n";
  try {
    // This comes first, so that an older release refuses the spool from here on.
    contents.disk->write_lock_file(as_bytes(text));
    take_over_progress(contents, settings, random);
  } catch (const DiskError& error) {
    if (!is_lack_of_space(error)) throw;
    contents.progress_failure = error;
  }
  return contents;
}

}  // namespace shim::spool
