#include "simulator/spool/model_disk.h"

#include "producer/spool/format/format.h"
#include "simulator/ledger.h"
#include "support/allocation_faults.h"

namespace shim::sim {

using spool::DiskError;

namespace {

// The simulator lets allocations fail exactly while it holds the producer's lock.
void require_no_lock() {
  require(!samples::allocation_faults().apply,
          "A file was made or renamed under the producer's lock");
}

}  // namespace

// Writes go straight to the file's cache, and are seen when the writer asks whether they held.
class ModelDisk::View final : public spool::Mapping {
 public:
  View(ModelDisk& disk, std::shared_ptr<File> file, size_t bytes)
      : disk_(disk), file_(std::move(file)), checked_(file_->cached), bytes_(bytes) {}

  std::span<uint8_t> bytes() override {
    return {(detached_ ? *detached_ : file_->cached).data(), bytes_};
  }

  bool is_sound() override {
    const samples::AllocationScope infallible(false);
    if (detached_) return false;
    Content& cached = file_->cached;
    checked_.resize(cached.size());
    if (disk_.is_time_to_end()) {
      end_midway();
    } else if ((disk_.writes_to_fail > 0 || (disk_.is_full && disk_.copies_on_write)) &&
               cached != checked_) {
      disk_.writes_to_fail = std::max(disk_.writes_to_fail - 1, 0);
      disk_.failures_++;
      detached_ = std::exchange(cached, checked_);
      return false;
    }
    checked_ = cached;
    return true;
  }

  void flush() override {}

 private:
  // The first byte is left alone, as the writer puts fences around it.
  void end_midway() {
    Content torn = file_->cached;
    const auto rarity = disk_.dice_.pick<uint32_t>({1, 2, 20, UINT32_MAX});
    for (size_t at = 1; at < torn.size(); at++) {
      if (torn[at] != checked_[at] && disk_.dice_.one_in(rarity)) torn[at] = checked_[at];
    }
    torn.swap(file_->cached);
    disk_.end();
    torn.swap(file_->cached);
  }

  ModelDisk& disk_;
  const std::shared_ptr<File> file_;
  Content checked_;
  const size_t bytes_;
  std::optional<Content> detached_;
};

void ModelDisk::plan_end(Ending ending, int calls) {
  if (remains_) return;
  ending_ = ending;
  calls_left_ = calls;
  if (calls == 0) end();
}

bool ModelDisk::is_time_to_end() { return ending_ && !remains_ && --calls_left_ == 0; }

void ModelDisk::end() {
  const auto next = std::make_shared<ModelDisk>(dice_.seed());
  next->bytes_max = bytes_max;
  next->progress_share = progress_share;
  next->copies_on_write = copies_on_write;
  next->name_history_ = name_history_;
  const bool loses_power = ending_ == Ending::PowerCut;
  if (loses_power) {
    next->name_history_ = {
        name_history_.at(static_cast<size_t>(dice_.between(0, std::ssize(name_history_) - 1)))};
  }
  std::map<const File*, std::shared_ptr<File>> copies;
  for (Names& names : next->name_history_) {
    for (auto& [name, file] : names) {
      std::shared_ptr<File>& copy = copies[file.get()];
      if (!copy) copy = std::make_shared<File>(*file);
      if (loses_power) {
        const Content content = after_power_cut(*file);
        *copy = {content, content};
      }
      file = copy;
    }
  }
  next->names_ = next->name_history_.back();
  remains_ = next;
}

// Each sector, and the size, is either new or old.
ModelDisk::Content ModelDisk::after_power_cut(const File& file) {
  Content content = file.synced;
  if (dice_.one_in(2)) content.resize(file.cached.size());
  const auto rarity = dice_.pick<uint32_t>({1, 2, 10, UINT32_MAX});
  const size_t shared = std::min(content.size(), file.cached.size());
  for (size_t at = 0; at < shared; at += kSectorBytes) {
    if (dice_.one_in(rarity)) write_back(file, at, content);
  }
  return content;
}

void ModelDisk::write_back(const File& file, size_t at, Content& device) const {
  const size_t bytes = std::min({kSectorBytes, device.size() - at, file.cached.size() - at});
  const bool is_given_up = at + bytes <= file.given_up.size() &&
                           std::memcmp(&file.given_up[at], &file.cached[at], bytes) == 0;
  if (!is_given_up) std::memcpy(&device[at], &file.cached[at], bytes);
}

void ModelDisk::write_back_a_sector() {
  if (names_.empty()) return;
  File& file = *std::next(names_.begin(), dice_.between(0, std::ssize(names_) - 1))->second;
  const size_t sectors = std::min(file.cached.size(), file.synced.size()) / kSectorBytes;
  if (sectors == 0) return;
  const size_t at =
      kSectorBytes * static_cast<size_t>(dice_.span(static_cast<int64_t>(sectors) - 1));
  write_back(file, at, file.synced);
}

void ModelDisk::begin_call(const char* errno_if_failing) {
  write_back_a_sector();
  if (is_time_to_end()) end();
  if (calls_to_fail == 0) return;
  calls_to_fail--;
  failures_++;
  throw DiskError(errno_if_failing, "The disk has failed");
}

void ModelDisk::need_room(bool is_overwrite) {
  if (!is_full || (is_overwrite && !copies_on_write)) return;
  failures_++;
  throw DiskError("ENOSPC", "The disk is full");
}

ModelDisk::File& ModelDisk::find(const std::string& name) {
  const auto found = names_.find(name);
  if (found == names_.end()) throw DiskError("ENOENT", "There is no " + name);
  return *found->second;
}

void ModelDisk::set_name(const std::string& name, std::shared_ptr<File> file) {
  file ? void(names_[name] = std::move(file)) : void(names_.erase(name));
  name_history_.push_back(names_);
}

// Progress may outgrow its share at any time, as it has to be recorded.
size_t ModelDisk::used_bytes() const {
  return segment_bytes() + std::min(bytes_of(true), progress_share);
}

size_t ModelDisk::segment_bytes() const { return bytes_of(false); }

size_t ModelDisk::bytes_of(bool is_progress) const {
  size_t bytes = 0;
  for (const auto& [name, file] : names_) {
    if (!name.ends_with(".damaged") && name.ends_with(".progress") == is_progress)
      bytes += (file->cached.size() + kSectorBytes - 1) / kSectorBytes * kSectorBytes;
  }
  return bytes;
}

void ModelDisk::swap(const std::string& one, const std::string& other) {
  std::swap(names_.at(one), names_.at(other));
  name_history_ = {names_};
}

size_t ModelDisk::damage(const std::string& name, Damage kind) {
  File& file = find(name);
  if (kind == Damage::Removed) {
    names_.erase(name);
    name_history_ = {names_};
    return 0;
  }
  if (kind != Damage::ChangedByte) {
    file.cached = file.synced = Content(kind == Damage::Zeroed ? file.cached.size() : 0);
    return 0;
  }
  if (file.cached.empty()) return 0;
  const auto at = static_cast<size_t>(dice_.span(std::ssize(file.cached) - 1));
  file.cached[at] ^= static_cast<uint8_t>(dice_.between(1, 255));
  if (at < file.synced.size()) file.synced[at] = file.cached[at];
  return at;
}

std::vector<spool::FileInfo> ModelDisk::list() {
  std::vector<spool::FileInfo> files;
  files.reserve(names_.size());
  for (const auto& [name, file] : names_) files.push_back({name, file->cached.size()});
  return files;
}

bool ModelDisk::lock(const std::string& name) {
  if (!names_.contains(name)) set_name(name, std::make_shared<File>());
  return true;
}

void ModelDisk::write_lock_file(Bytes text) {
  need_room(true);
  find(spool::kLockName).cached.assign(text.begin(), text.end());
}

size_t ModelDisk::read(const std::string& name, size_t offset, std::span<uint8_t> out) {
  begin_call(calls_to_fail > 0 && dice_.one_in(2) ? "EMFILE" : "EIO");
  if (name.ends_with(".messages") && offset + out.size() > unreadable_from)
    throw DiskError("EIO", "Cannot read " + name);
  const Content& content = find(name).cached;
  const size_t count = std::min(out.size(), content.size() - std::min(offset, content.size()));
  if (count > 0) std::memcpy(out.data(), &content[offset], count);
  bytes_read_ += static_cast<int64_t>(count);
  return count;
}

void ModelDisk::rewrite(const std::string& name, Bytes start, size_t file_bytes) {
  begin_call();
  if (!start.empty()) need_room(true);
  Content& content = find(name).cached;
  content.resize(std::max(content.size(), start.size()));
  std::ranges::copy(start, content.begin());
  begin_call();
  content.resize(file_bytes);
}

void ModelDisk::create(const std::string& name, Bytes content) {
  require_no_lock();
  begin_call();
  need_room(false);
  set_name(name, std::make_shared<File>());
  begin_call();
  find(name).cached.assign(content.begin(), content.end());
  require(remains_ || used_bytes() <= bytes_max, "Packing has outgrown the spool's limit");
}

std::shared_ptr<spool::Mapping> ModelDisk::map(const std::string& name, size_t bytes) {
  if (!names_.contains(name)) require_no_lock();
  const samples::AllocationScope infallible(false);
  begin_call();
  const bool is_new = !names_.contains(name);
  if (is_new || find(name).cached.size() < bytes) need_room(false);
  if (is_new) set_name(name, std::make_shared<File>());
  if (is_time_to_end()) end();
  Content& content = find(name).cached;
  content.resize(std::max(content.size(), bytes));
  require(remains_ || name.ends_with(".progress") || used_bytes() <= bytes_max,
          "The spool has outgrown its limit");
  return std::make_shared<View>(*this, names_.at(name), bytes);
}

void ModelDisk::rename(const std::string& from, const std::string& to) {
  require_no_lock();
  begin_call();
  // The model sees only writes that change a sector, and a reused file is written all over again.
  find(from).given_up.clear();
  set_name(to, names_.extract(from).mapped());
}

void ModelDisk::remove(const std::string& name) {
  begin_call();
  find(name);
  set_name(name, nullptr);
}

void ModelDisk::sync(const std::string& name) {
  begin_call();
  File& file = find(name);
  if (syncs_to_fail > 0 && file.synced != file.cached) {
    syncs_to_fail--;
    failures_++;
    file.given_up = file.cached;
    throw DiskError("EIO", "The sync has failed");
  }
  file.synced.resize(file.cached.size());
  for (size_t at = 0; at < file.cached.size(); at += kSectorBytes)
    write_back(file, at, file.synced);
}

void ModelDisk::write_again(const std::string& name) {
  begin_call();
  File& file = find(name);
  need_room(true);
  file.given_up.clear();
}

void ModelDisk::sync_directory() {
  begin_call();
  name_history_ = {names_};
}

}  // namespace shim::sim
