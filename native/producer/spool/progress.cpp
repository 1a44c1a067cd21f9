#include "producer/spool/progress.h"

namespace shim::spool {
namespace {

bool append_frame(Mapping& file, FramePlace& place, Bytes body) {
  if (place.offset + kFrameHeadBytes + body.size() + kEndMarkBytes > file.bytes().size() ||
      place.index + 1 == 1U << kIndexBits) {
    return false;
  }
  std::memcpy(&file.bytes()[place.offset + kFrameHeadBytes], body.data(), body.size());
  commit_frame(file.bytes(), place, body.size());
  return file.is_sound();
}

// A header counts once its first byte is there, so a kill cannot leave half of one.
void set_first_byte(Mapping& file, uint8_t byte) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  file.bytes()[0] = byte;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace

Progress::Progress(Context& context, Contents& contents, const Sizes& sizes)
    : context_(context),
      disk_(*contents.disk),
      segments_(contents.segments),
      files_(contents.progress),
      generation_(contents.last_generation),
      numbered_(contents.numbered),
      sizes_(sizes),
      synced_(&*std::ranges::max_element(files_, {}, &ProgressFile::generation)) {}

void Progress::settle(Ranges ranges) {
  for (const Range range : ranges) segments_.settle(range);
  numbered_.erase(ranges.front().begin);
  write({std::move(ranges)});
}

void Progress::number(NumberedBatch batch) {
  numbered_[batch.members.front().begin] = batch;
  write({{}, {std::move(batch)}});
}

void Progress::write(const ProgressRecord& record) {
  body_.clear();
  record.encode(body_);
  if (current_ == nullptr || !append_frame(*current_->mapping, place_, body_.bytes())) sum_up();
}

void Progress::sum_up() {
  std::erase_if(numbered_, [this](const auto& entry) { return segments_.is_settled(entry.first); });
  ProgressRecord summary{segments_.settled()};
  for (const auto& [first, batch] : numbered_) summary.numbered.push_back(batch);
  body_.clear();
  summary.encode(body_);

  ProgressFile& file = next_file();
  make_room(file, body_.size());
  Mapping& mapping = *file.mapping;
  // After a power cut a generation can come again, and must not adopt the first one's frames.
  FramePlace place{static_cast<uint32_t>(context_.random.next())};
  const auto header = FileHeader{++generation_, place.stamp}.encode();
  file.generation = 0;
  set_first_byte(mapping, 0);
  std::memcpy(&mapping.bytes()[1], &header[1], header.size() - 1);
  append_frame(mapping, place, body_.bytes());
  set_first_byte(mapping, header[0]);
  if (!mapping.is_sound()) throw DiskError("EIO", "Cannot write to " + disk_.path_of(file.name));
  file.generation = generation_;
  current_ = &file;
  place_ = place;
}

ProgressFile& Progress::next_file() {
  return *std::ranges::min_element(files_, {}, [this](const ProgressFile& file) {
    return &file == current_ || &file == synced_ || &file == syncing_ ? UINT64_MAX
                                                                      : file.generation;
  });
}

// A file that the summary nearly fills would need another before long.
void Progress::make_room(ProgressFile& file, size_t summary_bytes) {
  const size_t needed = FileHeader::kBytes + kFrameHeadBytes + summary_bytes + kEndMarkBytes;
  const size_t has = file.mapping->bytes().size();
  const bool is_usable = has >= needed && file.mapping->is_sound();
  const size_t share = sizes_.for_progress / files_.size() / sizes_.block * sizes_.block;
  const size_t wanted = std::min(share, std::max(sizes_.progress_file, 4 * needed));
  if (is_usable && 2 * has > wanted) return;
  try {
    file.mapping = disk_.map(file.name, sizes_.in_whole_blocks(std::max({has, needed, wanted})));
  } catch (const DiskError&) {
    if (!is_usable) throw;
  }
}

std::optional<ProgressFile> Progress::begin_sync() {
  syncing_ = current_;
  return syncing_ == nullptr ? std::nullopt : std::optional(*syncing_);
}

void Progress::end_sync(bool succeeded) {
  if (succeeded && syncing_ != nullptr) synced_ = syncing_;
  syncing_ = nullptr;
}

size_t Progress::file_bytes() const {
  size_t bytes = 0;
  for (const ProgressFile& file : files_) bytes += file.mapping->bytes().size();
  return bytes;
}

void Progress::close() {
  for (ProgressFile& file : files_) file.mapping = nullptr;
}

}  // namespace shim::spool
