#include "binding/waker.h"

#include <algorithm>
#include <thread>

#include "net/clock.h"

namespace shim {
namespace {

constexpr Micros kQuickWake = 250;

}  // namespace

Waker::Waker(const Napi::Function& callback, std::function<void()> after_callback,
             std::function<void()> on_teardown)
    : env_(callback.Env()),
      after_callback_(std::move(after_callback)),
      on_teardown_(std::move(on_teardown)) {
  // A strong reference keeps the handle until `destroy`, so garbage collection never drops
  // messages.
  napi_create_reference(env_, callback, 1, &callback_);
  uv_loop_t* loop = nullptr;
  napi_get_uv_event_loop(env_, &loop);
  uv_async_init(loop, &async_,
                [](uv_async_t* async) { static_cast<Waker*>(async->data)->run_callback(); });
  async_.data = this;
  uv_unref(handle());
  napi_add_async_cleanup_hook(
      env_,
      [](napi_async_cleanup_hook_handle /*hook*/, void* data) {
        auto* self = static_cast<Waker*>(data);
        if (!self->closed_) self->on_teardown_();
      },
      this, &teardown_hook_);
}

void Waker::wake() {
  bool first = false;
  {
    const std::lock_guard lock(mutex_);
    wait_due_ = true;
    first = !std::exchange(callback_due_, true);
  }
  if (first) uv_async_send(&async_);
}

void Waker::wait(Micros timeout) {
  if (wait_due_.exchange(false)) return;
  const Instant start = monotonic_now();
  if (favours_latency_ && last_wake_was_quick_) {
    const Instant give_up_at = start + std::min(timeout, kQuickWake);
    while (!wait_due_ && monotonic_now() < give_up_at) std::this_thread::yield();
  }
  std::unique_lock lock(mutex_);
  const std::chrono::microseconds left(start + timeout - monotonic_now());
  if (left.count() > 0) woken_->wait_for(lock, left, [this] { return wait_due_.load(); });
  last_wake_was_quick_ = wait_due_.exchange(false) && monotonic_now() - start < kQuickWake;
}

bool Waker::callback_due() {
  const std::lock_guard lock(mutex_);
  return callback_due_;
}

void Waker::set_referenced(bool referenced) {
  alive_ = referenced;
  referenced ? uv_ref(handle()) : uv_unref(handle());
}

// Plain Node-API, as every call may fail while a worker is being terminated.
void Waker::run_callback() {
  {
    const std::lock_guard lock(mutex_);
    callback_due_ = false;
  }
  napi_handle_scope scope = nullptr;
  if (napi_open_handle_scope(env_, &scope) != napi_ok) return;
  napi_value callback = nullptr;
  napi_get_reference_value(env_, callback_, &callback);
  // A wake serves every sender, so it runs in no async context. Node then stores context on the
  // receiver, so a new receiver keeps one wake's context from reaching the next.
  napi_value receiver = nullptr;
  napi_create_object(env_, &receiver);
  if (napi_make_callback(env_, nullptr, receiver, callback, 0, nullptr, nullptr) != napi_ok) {
    bool thrown = false;
    napi_value error = nullptr;
    napi_is_exception_pending(env_, &thrown);
    if (thrown && napi_get_and_clear_last_exception(env_, &error) == napi_ok) {
      napi_fatal_exception(env_, error);
    }
  }
  napi_close_handle_scope(env_, scope);
  if (!closed_) after_callback_();
}

void Waker::close() {
  closed_ = true;
  napi_delete_reference(env_, callback_);
  uv_close(handle(), [](uv_handle_t* closed) {
    auto* self = static_cast<Waker*>(closed->data);
    napi_remove_async_cleanup_hook(self->teardown_hook_);
    delete self;
  });
}

}  // namespace shim
