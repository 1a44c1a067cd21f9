#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace shim {

// Notices that another process waits for an adopted directory. The watch has a thread of its own,
// as that process must not depend on what this one's JavaScript is doing.
class HandoverWatch {
 public:
  // `hand_over` runs at most once, on the watch's thread.
  HandoverWatch(std::string directory, std::function<void()> hand_over);
  HandoverWatch(const HandoverWatch&) = delete;
  HandoverWatch& operator=(const HandoverWatch&) = delete;
  ~HandoverWatch() { stop(); }

  // Waits for a running `hand_over`. Any other thread may call it, any number of times.
  void stop();

 private:
  bool wait_until_wanted(const std::string& directory);

  std::mutex mutex_;  // Guards `is_stopping_`.
  std::condition_variable stopping_;
  bool is_stopping_ = false;
  std::once_flag stopped_;
  std::thread thread_;
};

}  // namespace shim
