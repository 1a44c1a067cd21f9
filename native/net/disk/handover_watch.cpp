#include "net/disk/handover_watch.h"

#include "net/disk/directory.h"

namespace shim {
namespace {

constexpr auto kWantedCheck = std::chrono::milliseconds(100);

}  // namespace

HandoverWatch::HandoverWatch(std::string directory, std::function<void()> hand_over)
    : thread_([this, path = std::move(directory), act = std::move(hand_over)] {
        try {
          if (wait_until_wanted(path)) act();
        } catch (const std::bad_alloc&) {
          // The waiting process gives up in time, and says that the directory is in use.
        }
      }) {}

bool HandoverWatch::wait_until_wanted(const std::string& directory) {
  std::unique_lock lock(mutex_);
  while (!stopping_.wait_for(lock, kWantedCheck, [this] { return is_stopping_; })) {
    if (is_directory_wanted(directory)) return true;
  }
  return false;
}

void HandoverWatch::stop() {
  std::call_once(stopped_, [this] {
    {
      const std::lock_guard lock(mutex_);
      is_stopping_ = true;
    }
    stopping_.notify_one();
    thread_.join();
  });
}

}  // namespace shim
