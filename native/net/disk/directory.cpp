#include "net/disk/directory.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <thread>

#include "net/disk/file_mapping.h"
#include "net/file_call.h"

#ifndef _WIN32
#include <sys/file.h>

#include <cerrno>
#include <csignal>
#endif

namespace shim {
namespace {

using spool::DiskError;

// An adopter locks the gate before the spool, and unlocks the gate last. So a spool that is locked
// while the caller has the gate is not an adopter's.
constexpr const char* kGateName = ".gate";
constexpr const char* kWantedName = ".wanted";

// An adopter syncs before it gives a directory up, which can take seconds.
constexpr auto kHandoverTimeout = std::chrono::seconds(10);
constexpr auto kHandoverCheck = std::chrono::milliseconds(10);

int checked(int result, const char* action, const std::string& path) {
  if (result >= 0) return result;
  std::array<char, 64> name;
  std::array<char, 128> text;
  uv_err_name_r(result, name.data(), name.size());
  uv_strerror_r(result, text.data(), text.size());
#ifndef _WIN32
  if (result == -EDQUOT) {  // libuv has no name for it.
    name = {"EDQUOT"};
    text = {"disk quota exceeded"};
  }
#endif
  throw DiskError(name.data(), std::string("Cannot ") + action + " " + path + ": " + text.data() +
                                   " (" + name.data() + ")");
}

bool file_exists(const std::string& path) { return FileCall(uv_fs_stat, path.c_str()).result == 0; }

uv_buf_t buffer_of(Bytes bytes) {
  return uv_buf_init(const_cast<char*>(reinterpret_cast<const char*>(bytes.data())),
                     static_cast<unsigned>(bytes.size()));
}

class OpenFile {
 public:
  OpenFile(std::string file_path, int flags)
      : path(std::move(file_path)),
        file(checked(FileCall(uv_fs_open, path.c_str(), flags, 0600).result, "open", path)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { const FileCall close(uv_fs_close, file); }

  size_t size() const {
    const FileCall stat(uv_fs_fstat, file);
    checked(stat.result, "examine", path);
    return stat.request.statbuf.st_size;
  }

  void write(size_t offset, Bytes bytes) const {
    while (!bytes.empty()) {
      const uv_buf_t buffer = buffer_of(bytes);
      const auto written = static_cast<size_t>(
          checked(FileCall(uv_fs_write, file, &buffer, 1, offset).result, "write to", path));
      offset += written;
      bytes = bytes.subspan(written);
    }
  }

  void cut(size_t bytes) const {
    checked(FileCall(uv_fs_ftruncate, file, bytes).result, "cut", path);
  }

  // False if another has it. A shared lock is only the question of `is_locked`, and is waited for.
  bool lock() const {
    constexpr int kWaitMsMax = 2000;
    for (int waited_ms = 0; !try_lock(true); waited_ms++) {
      if (waited_ms == kWaitMsMax || is_locked()) return false;
      uv_sleep(1);
    }
    return true;
  }

  bool is_locked() const {
    if (!try_lock(false)) return true;
#ifdef _WIN32
    OVERLAPPED past_the_text{};
    past_the_text.OffsetHigh = 1;
    UnlockFileEx(uv_get_osfhandle(file), 0, 1, 0, &past_the_text);
#else
    flock(file, LOCK_UN);
#endif
    return false;
  }

  bool try_lock(bool is_exclusive) const {
#ifdef _WIN32
    OVERLAPPED past_the_text{};  // Locked bytes cannot be read.
    past_the_text.OffsetHigh = 1;
    const DWORD flags = (is_exclusive ? LOCKFILE_EXCLUSIVE_LOCK : 0) | LOCKFILE_FAIL_IMMEDIATELY;
    if (LockFileEx(uv_get_osfhandle(file), flags, 0, 1, 0, &past_the_text) != 0) return true;
    const int error = static_cast<int>(GetLastError());
    const bool is_held = error == ERROR_LOCK_VIOLATION;
#else
    if (flock(file, (is_exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0) return true;
    const int error = errno;
    const bool is_held = error == EWOULDBLOCK;
#endif
    if (!is_held) checked(uv_translate_sys_error(error), "lock", path);
    return false;
  }

  const std::string path;
  const uv_file file;
};

class Directory final : public spool::Disk {
 public:
  Directory(std::string path, Claim claim) : path_(std::move(path)), claim_(claim) {}

  std::string path_of(const std::string& name) const override {
#ifdef _WIN32
    return name.empty() ? path_ : path_ + "\\" + name;
#else
    return name.empty() ? path_ : path_ + "/" + name;
#endif
  }

  std::vector<spool::FileInfo> list() override {
    FileCall scan(uv_fs_scandir, path_.c_str(), 0);
    checked(scan.result, "list", path_);
    std::vector<spool::FileInfo> files;
    for (uv_dirent_t entry; uv_fs_scandir_next(&scan.request, &entry) == 0;) {
      const std::string path = path_of(entry.name);
      const FileCall stat(uv_fs_lstat, path.c_str());
      if (stat.result == UV_ENOENT) continue;
      checked(stat.result, "examine", path);
      files.push_back({entry.name, stat.request.statbuf.st_size});
    }
    return files;
  }

  bool lock(const std::string& name) override {
    if (claim_ == Claim::AsAdopter) return lock_gate() && lock_now(name);
    if (lock_now(name)) return true;
    return claim_ == Claim::FromAdopter && file_exists(path_of(kGateName)) &&
           lock_after_adopter(name);
  }

  // On SMB the lock is mandatory, and keeps out even the holder's other descriptors.
  void write_lock_file(Bytes text) override {
    if (!lock_file_) return;
    lock_file_->write(0, text);
    lock_file_->cut(text.size());
  }

  void unlock() override {
    lock_file_.reset();
    guard_.reset();
    gate_.reset();
  }

  size_t read(const std::string& name, size_t offset, std::span<uint8_t> out) override {
    const OpenFile from(path_of(name), UV_FS_O_RDONLY);
    size_t done = 0;
    for (int count = 1; count > 0 && done < out.size(); done += static_cast<size_t>(count)) {
      const uv_buf_t buffer = buffer_of(out.subspan(done));
      count = checked(FileCall(uv_fs_read, from.file, &buffer, 1, offset + done).result, "read",
                      from.path);
    }
    return done;
  }

  void rewrite(const std::string& name, Bytes start, size_t file_bytes) override {
    const OpenFile to(path_of(name), UV_FS_O_WRONLY);
    to.write(0, start);
    to.cut(file_bytes);
  }

  void create(const std::string& name, Bytes content) override {
    OpenFile(path_of(name), UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_TRUNC).write(0, content);
  }

  // Zeros claim their space on every file system, and leave the pages in memory for the writer.
  std::shared_ptr<spool::Mapping> map(const std::string& name, size_t bytes) override {
    static std::array<uint8_t, size_t{256} << 10> zeros;
    const OpenFile to(path_of(name), UV_FS_O_RDWR | UV_FS_O_CREAT);
    const size_t before = to.size();
    try {
      for (size_t at = before; at < bytes; at += zeros.size())
        to.write(at, Bytes(zeros).first(std::min(zeros.size(), bytes - at)));
      std::shared_ptr<spool::Mapping> mapping;
      checked(map_file(uv_get_osfhandle(to.file), bytes, mapping), "map", to.path);
      return mapping;
    } catch (const DiskError&) {
      const FileCall undo = before == 0 ? FileCall(uv_fs_unlink, to.path.c_str())
                                        : FileCall(uv_fs_ftruncate, to.file, before);
      throw;
    }
  }

  void rename(const std::string& from, const std::string& to) override {
    const std::string path = path_of(from);
    checked(FileCall(uv_fs_rename, path.c_str(), path_of(to).c_str()).result, "rename", path);
  }

  void remove(const std::string& name) override {
    const std::string path = path_of(name);
    checked(FileCall(uv_fs_unlink, path.c_str()).result, "remove", path);
  }

  void sync(const std::string& name) override {
    const OpenFile written(path_of(name), UV_FS_O_RDWR);
    checked(FileCall(uv_fs_fdatasync, written.file).result, "sync", written.path);
  }

  // A store that changes nothing marks its page as changed, and undoes no other thread's store.
  void write_again(const std::string& name) override {
    constexpr size_t kPageBytesMin = 4096;
    const OpenFile file(path_of(name), UV_FS_O_RDWR);
    const size_t bytes = file.size();
    if (bytes == 0) return;
    std::shared_ptr<spool::Mapping> mapping;
    checked(map_file(uv_get_osfhandle(file.file), bytes, mapping), "map", file.path);
    for (size_t at = 0; at < bytes; at += kPageBytesMin) {
      auto& byte = reinterpret_cast<volatile std::atomic<uint8_t>&>(mapping->bytes()[at]);
      for (uint8_t value = byte; !byte.compare_exchange_weak(value, value);) {
      }
    }
    mapping->flush();
    if (!mapping->is_sound()) checked(UV_EIO, "write to", file.path);
  }

  // Windows has no such call, and some file systems elsewhere refuse it.
  void sync_directory() override {
#ifndef _WIN32
    const OpenFile directory(path_, UV_FS_O_RDONLY);
    const int result = FileCall(uv_fs_fsync, directory.file).result;
    if (result != UV_EINVAL) checked(result, "sync", path_);
#endif
  }

 private:
  bool lock_now(const std::string& name) {
    const bool is_ours =
        lock_directory() && lock_file_.emplace(path_of(name), UV_FS_O_RDWR | UV_FS_O_CREAT).lock();
    is_ours ? forbid_removal() : unlock();
    return is_ours;
  }

  // A request may be left from a process that was killed. A caller that still waits makes it again.
  bool lock_gate() {
    if (!gate_.emplace(path_of(kGateName), UV_FS_O_RDWR | UV_FS_O_CREAT).lock()) {
      gate_.reset();
      return false;
    }
    const FileCall withdraw(uv_fs_unlink, path_of(kWantedName).c_str());
    return true;
  }

  bool lock_after_adopter(const std::string& name) {
    const auto deadline = std::chrono::steady_clock::now() + kHandoverTimeout;
    while (!lock_gate()) {
      if (std::chrono::steady_clock::now() >= deadline) return false;
      create(kWantedName, {});
      std::this_thread::sleep_for(kHandoverCheck);
    }
    const bool is_ours = lock_now(name);
    gate_.reset();
    return is_ours;
  }

  // Anyone may delete the lock file, and a second producer would then lock a new one. So Windows is
  // told to refuse the removal, and elsewhere the directory is locked too, where it can be.
#ifdef _WIN32
  bool lock_directory() { return true; }

  void forbid_removal() {
    const HANDLE again = ReOpenFile(uv_get_osfhandle(lock_file_->file), GENERIC_READ,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE, 0);
    if (again != INVALID_HANDLE_VALUE) guard_.reset(again, CloseHandle);
  }
#else
  bool lock_directory() {
    const auto directory = std::make_shared<OpenFile>(path_, UV_FS_O_RDONLY);
    guard_ = directory;
    try {
      return directory->lock();
    } catch (const DiskError&) {
      return true;
    }
  }

  void forbid_removal() {}
#endif

  const std::string path_;
  const Claim claim_;
  std::optional<OpenFile> gate_;
  std::optional<OpenFile> lock_file_;
  std::shared_ptr<void> guard_;
};

// A limit on the size of files must be an error like any other, and not the end of the process.
// Node and Bun ignore the signal already, but Deno does not.
void ignore_file_size_signal() {
#ifndef _WIN32
  struct sigaction action = {};
  if (sigaction(SIGXFSZ, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
    (void)std::signal(SIGXFSZ, SIG_IGN);
#endif
}

}  // namespace

std::shared_ptr<spool::Disk> open_directory(std::string path, Claim claim) {
  ignore_file_size_signal();
  return std::make_shared<Directory>(std::move(path), claim);
}

bool is_directory_wanted(const std::string& path) { return file_exists(path + "/" + kWantedName); }

bool is_directory_locked(const std::string& path, const std::string& lock_name) {
  try {
    if (OpenFile(open_directory(path)->path_of(lock_name), UV_FS_O_RDONLY).is_locked()) return true;
  } catch (const DiskError& error) {
    if (error.name != "ENOENT") throw;
  }
  // The lock file may have been deleted. Not every system can lock a directory.
  try {
    return OpenFile(path, UV_FS_O_RDONLY).is_locked();
  } catch (const DiskError&) {
    return false;
  }
}

}  // namespace shim
