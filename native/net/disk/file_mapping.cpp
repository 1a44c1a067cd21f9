#include "net/disk/file_mapping.h"

#include <array>
#include <atomic>

#ifndef _WIN32
#include <sys/mman.h>

#include <cerrno>
#include <csignal>
#endif

namespace shim {
namespace {

// A fault's handler can take no lock, so mappings are listed in a table that never moves.
struct WatchedMemory {
  std::atomic<bool> is_taken;
  std::atomic<bool> has_failed;
  std::atomic<uint8_t*> start;
  std::atomic<size_t> bytes;
};
std::array<WatchedMemory, 8192> watched_memory;

bool replace_with_plain_memory(uint8_t* start, size_t bytes);

// False if the address is not ours.
bool survive_fault_at(const void* address) {
  for (WatchedMemory& memory : watched_memory) {
    uint8_t* start = memory.start;
    if (start == nullptr || address < start || address >= start + memory.bytes) continue;
    memory.has_failed = true;
    return replace_with_plain_memory(start, memory.bytes);
  }
  return false;
}

#ifdef _WIN32

bool replace_with_plain_memory(uint8_t* start, size_t bytes) {
  return UnmapViewOfFile(start) != 0 &&
         VirtualAlloc(start, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) != nullptr;
}

LONG WINAPI handle_fault(EXCEPTION_POINTERS* fault) {
  const EXCEPTION_RECORD& record = *fault->ExceptionRecord;
  const bool survives = record.ExceptionCode == EXCEPTION_IN_PAGE_ERROR &&
                        survive_fault_at(reinterpret_cast<void*>(record.ExceptionInformation[1]));
  return survives ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

void catch_faults() { AddVectoredExceptionHandler(1, handle_fault); }

int map_view(HANDLE file, size_t bytes, void*& start) {
  const HANDLE section = CreateFileMappingW(file, nullptr, PAGE_READWRITE, 0, 0, nullptr);
  start = section == nullptr ? nullptr : MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, bytes);
  const int status =
      start == nullptr ? uv_translate_sys_error(static_cast<int>(GetLastError())) : 0;
  if (section != nullptr) CloseHandle(section);
  return status;
}

void unmap_view(std::span<uint8_t> view) {
  if (UnmapViewOfFile(view.data()) == 0) VirtualFree(view.data(), 0, MEM_RELEASE);
}

void flush_view(std::span<uint8_t> view) { FlushViewOfFile(view.data(), view.size()); }

#else

struct sigaction earlier_fault_action;

bool replace_with_plain_memory(uint8_t* start, size_t bytes) {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  return mmap(start, bytes, PROT_READ | PROT_WRITE, kFlags, -1, 0) != MAP_FAILED;
}

void handle_fault(int signal, siginfo_t* info, void* context) {
  if (survive_fault_at(info->si_addr)) return;
  const struct sigaction& earlier = earlier_fault_action;
  if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(signal, info, context);
  if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN)
    return earlier.sa_handler(signal);
  sigaction(signal, &earlier, nullptr);
  (void)raise(signal);
}

void catch_faults() {
  struct sigaction action = {};
  action.sa_sigaction = handle_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGBUS, &action, &earlier_fault_action);
}

int map_view(int file, size_t bytes, void*& start) {
  start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return start == MAP_FAILED ? uv_translate_sys_error(errno) : 0;
}

void unmap_view(std::span<uint8_t> view) { munmap(view.data(), view.size()); }

// It only starts the writing. The sync that follows waits for it, and gets any error.
void flush_view(std::span<uint8_t> view) { msync(view.data(), view.size(), MS_ASYNC); }

#endif

class FileMapping final : public spool::Mapping {
 public:
  FileMapping() = default;
  FileMapping(const FileMapping&) = delete;
  FileMapping& operator=(const FileMapping&) = delete;
  ~FileMapping() override {
    if (watch_ == nullptr) return;
    watch_->start = nullptr;
    if (!view_.empty()) unmap_view(view_);
    watch_->is_taken = false;
  }

  int open(uv_os_fd_t file, size_t bytes) {
    for (WatchedMemory& memory : watched_memory) {
      if (memory.is_taken.exchange(true)) continue;
      watch_ = &memory;
      void* start = nullptr;
      if (const int status = map_view(file, bytes, start); status < 0) return status;
      view_ = {static_cast<uint8_t*>(start), bytes};
      memory.has_failed = false;
      memory.bytes = bytes;
      memory.start = view_.data();
      return 0;
    }
    return UV_EMFILE;
  }

  std::span<uint8_t> bytes() override { return view_; }

  bool is_sound() override {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return !watch_->has_failed;
  }

  void flush() override { flush_view(view_); }

 private:
  WatchedMemory* watch_ = nullptr;
  std::span<uint8_t> view_;
};

}  // namespace

int map_file(uv_os_fd_t file, size_t bytes, std::shared_ptr<spool::Mapping>& mapping) {
  [[maybe_unused]] static const bool catches = (catch_faults(), true);
  const auto made = std::make_shared<FileMapping>();
  mapping = made;
  return made->open(file, bytes);
}

}  // namespace shim
