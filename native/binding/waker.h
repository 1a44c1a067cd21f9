#pragma once

#include <napi.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

#include "runtime/instant.h"

namespace shim {

// Wakes one JavaScript thread, whether it blocks in `wait` or sits in its event loop.
//
// The waker reaches the event loop through Node-API alone, as a standalone binary's libuv is not
// the host's. Only `wake` may be called from other threads.
class Waker {
 public:
  // `after_callback` follows each run of `callback`. `on_teardown` runs if the environment ends
  // first, and must call `close`.
  Waker(const Napi::Function& callback, std::function<void()> after_callback,
        std::function<void()> on_teardown);
  Waker(const Waker&) = delete;
  Waker& operator=(const Waker&) = delete;

  // From another thread, a blocked `wait` ends only once `woken` is notified too.
  void wake();
  const std::shared_ptr<std::condition_variable>& woken() const { return woken_; }

  // Returns at once if there has been a wake since the last wait.
  void wait(Micros timeout);

  // Lets `wait` spin for a moment while wakes come quickly. Waking a sleeping thread can take as
  // long as a nearby broker's reply.
  void favour_latency() { favours_latency_ = true; }

  // Whether a wake has come since the callback last began.
  bool callback_due();

  void keep_process_alive(bool alive) {
    if (alive != alive_) set_referenced(alive);
  }

  // No `wake` may follow. The waker frees itself once the host has closed its signals.
  void close();

 private:
  ~Waker() = default;

  napi_threadsafe_function open_signal(napi_value name);
  static void tear_down(void* waker);
  void set_referenced(bool referenced);
  void run_callback();

  napi_env env_;
  napi_ref callback_ = nullptr;
  std::function<void()> after_callback_;
  std::function<void()> on_teardown_;
  // Node runs a thread-safe function again at once, up to 1,000 times, if the function was called
  // while it ran. Constant wakes would then stall the event loop. So wakes alternate between two
  // functions, and each function runs at most once in a turn of the loop.
  std::array<napi_threadsafe_function, 2> signals_{};
  size_t open_signals_ = 0;
  bool alive_ = false;
  bool closed_ = false;
  bool is_torn_down_ = false;
  bool favours_latency_ = false;
  bool last_wake_was_quick_ = false;

  std::mutex mutex_;  // Guards what follows.
  const std::shared_ptr<std::condition_variable> woken_ =
      std::make_shared<std::condition_variable>();
  std::atomic<bool> wait_due_ = false;  // Only setting this flag needs the lock.
  bool callback_due_ = false;
  size_t next_signal_ = 0;
};

}  // namespace shim
