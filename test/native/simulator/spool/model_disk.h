#pragma once

#include <map>
#include <optional>

#include "producer/spool/disk.h"
#include "simulator/dice.h"

namespace shim::sim {

// A directory as one process has it: what the kernel holds, and what has reached the device.
class ModelDisk final : public spool::Disk {
 public:
  static constexpr size_t kSectorBytes = 64;

  enum class Ending : uint8_t { Kill, PowerCut };

  explicit ModelDisk(uint64_t seed) : dice_(seed) {}

  size_t bytes_max = SIZE_MAX;  // Making a file for messages past it is a violation.
  size_t progress_share = SIZE_MAX;
  bool is_full = false;
  bool copies_on_write = false;       // So that even an overwrite fails while it is full.
  size_t unreadable_from = SIZE_MAX;  // Reading a segment's bytes from there on gives EIO.
  int calls_to_fail = 0;
  int syncs_to_fail = 0;
  int writes_to_fail = 0;  // Each takes its mapping with it, as a SIGBUS does.

  // The process ends at that many calls from now, or at once. A write may be torn then.
  void plan_end(Ending ending, int calls);
  std::optional<Ending> ending() const { return remains_ ? ending_ : std::nullopt; }

  // What the next process finds. Nothing that is done after the end is in it.
  std::shared_ptr<ModelDisk> remains() const { return remains_; }

  int64_t failures() const { return failures_; }
  int64_t bytes_read() const { return bytes_read_; }

  size_t used_bytes() const;
  size_t segment_bytes() const;  // Of `used_bytes`, all but the progress.

  // What accidents and people do to a spool at rest, on the device too.
  enum class Damage : uint8_t { ChangedByte, Emptied, Zeroed, Removed };
  // Gives the offset of the first byte that it has changed.
  size_t damage(const std::string& name, Damage kind);
  void swap(const std::string& one, const std::string& other);

  std::string path_of(const std::string& name) const override { return name; }
  std::vector<spool::FileInfo> list() override;
  bool lock(const std::string& name) override;
  void write_lock_file(Bytes text) override;
  void unlock() override {}
  size_t read(const std::string& name, size_t offset, std::span<uint8_t> out) override;
  void rewrite(const std::string& name, Bytes start, size_t file_bytes) override;
  void create(const std::string& name, Bytes content) override;
  std::shared_ptr<spool::Mapping> map(const std::string& name, size_t bytes) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& name) override;
  void sync(const std::string& name) override;
  void write_again(const std::string& name) override;
  void sync_directory() override;

 private:
  using Content = std::vector<uint8_t>;
  struct File {
    Content cached;
    Content synced;
    Content given_up;  // What a failed sync left. A sector that still has it counts as written.
  };
  using Names = std::map<std::string, std::shared_ptr<File>>;
  class View;

  size_t bytes_of(bool is_progress) const;
  void begin_call(const char* errno_if_failing = "EIO");
  void need_room(bool is_overwrite);
  void write_back(const File& file, size_t at, Content& device) const;
  bool is_time_to_end();
  void end();
  File& find(const std::string& name);
  void set_name(const std::string& name, std::shared_ptr<File> file);
  void write_back_a_sector();
  Content after_power_cut(const File& file);

  Dice dice_;
  Names names_;
  std::vector<Names> name_history_{1};  // Since the directory was synced. Any may be on the device.
  std::optional<Ending> ending_;
  int calls_left_ = 0;
  std::shared_ptr<ModelDisk> remains_;
  int64_t failures_ = 0;
  int64_t bytes_read_ = 0;
};

}  // namespace shim::sim
