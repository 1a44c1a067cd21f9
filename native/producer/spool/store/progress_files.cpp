#include "producer/spool/store/progress_files.h"

#include <atomic>

namespace shim::spool {
namespace {

constexpr size_t kProgressOverhead = FileHeader::kBytes + kFrameHeadBytes + kEndMarkBytes;

// A header counts once its first byte is there, so a kill cannot leave half of one.
void set_first_byte(Mapping& file, uint8_t byte) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  file.bytes()[0] = byte;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

void write_header(const Disk& disk, ProgressFile& file, const FileHeader& header,
                  const std::function<void()>& write_frames) {
  Mapping& mapping = *file.mapping;
  const auto bytes = header.encode();
  file.generation = 0;
  set_first_byte(mapping, 0);
  std::memcpy(&mapping.bytes()[1], &bytes[1], bytes.size() - 1);
  write_frames();
  set_first_byte(mapping, bytes[0]);
  if (!mapping.is_sound()) {
    throw DiskError(
        "EIO", "Cannot write to " + disk.path_of(file.name) + ": its disk has failed or is full");
  }
  file.has_header = true;
  file.generation = header.number;
}

// A file that a summary nearly fills would need another before long, so it gets room for more. One
// that is far too large, from a higher limit or a larger backlog, is cut.
void fit(Disk& disk, const Sizes& sizes, ProgressFile& file, size_t summary_bytes) {
  const size_t needed = kProgressOverhead + summary_bytes;
  const size_t share = sizes.for_progress / 4 / sizes.block * sizes.block;
  const size_t wanted = sizes.in_whole_blocks(
      std::max(2 * needed, std::min(share, std::max(sizes.progress_file, 4 * needed))));
  if (file.bytes > std::max(share, 2 * wanted) || (file.bytes > share && wanted <= share)) {
    file.mapping = nullptr;
    disk.rewrite(file.name, {}, wanted);
    file.bytes = wanted;
  }
  if (file.mapping && !file.mapping->is_sound()) file.mapping = nullptr;
  if (file.bytes < needed || 3 * file.bytes < 2 * wanted) {
    try {
      file.mapping = disk.map(file.name, wanted);
      file.bytes = wanted;
    } catch (const DiskError&) {
      if (file.bytes < needed) throw;
    }
  }
  if (!file.mapping) file.mapping = disk.map(file.name, file.bytes);
}

}  // namespace

bool append_progress(ProgressFile& file, FramePlace& place, Bytes record) {
  const std::span<uint8_t> memory = file.mapping->bytes();
  if (place.offset + kFrameHeadBytes + record.size() + kEndMarkBytes > memory.size() ||
      place.index + 1 == 1U << kIndexBits) {
    return false;
  }
  std::memcpy(&memory[place.offset + kFrameHeadBytes], record.data(), record.size());
  commit_frame(memory, place, record.size());
  return file.mapping->is_sound();
}

// After a power cut a generation's number can be used twice. The stamp then keeps the frames of the
// first use from passing their checksums.
void begin_generation(Disk& disk, const Sizes& sizes, ProgressFiles& progress, size_t slot,
                      uint32_t stamp, Bytes summary) {
  ProgressFile& file = progress.files[slot];
  fit(disk, sizes, file, summary.size());
  FramePlace place{stamp};
  write_header(disk, file, {++progress.last_generation, stamp},
               [&] { append_progress(file, place, summary); });
  progress.newest = slot;
  progress.end = place;
}

void ProgressRenewal::run(Disk& disk, ProgressFiles& progress, Bytes summary) const {
  auto& files = progress.files;
  for (ProgressFile& file : files) file.mapping = nullptr;
  const auto* oldest = std::ranges::min_element(files, {}, &ProgressFile::generation);
  begin_generation(disk, sizes, progress, static_cast<size_t>(oldest - files.begin()), stamp,
                   summary);
  if (must_sync) {
    disk.write_again(oldest->name);
    disk.sync(oldest->name);
  }
  // With a header in each file, a blank file is a sign of damage.
  for (ProgressFile& file : files) {
    if (&file == oldest) continue;
    fit(disk, sizes, file, 0);
    if (!file.has_header) write_header(disk, file, {}, [] {});
  }
}

}  // namespace shim::spool
