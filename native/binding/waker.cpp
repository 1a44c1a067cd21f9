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
  const Napi::String name = Napi::String::New(env_, "rdkafka-shim");
  // A strong reference keeps the handle until `destroy`, so garbage collection never drops
  // messages.
  napi_create_reference(env_, callback, 1, &callback_);
  for (napi_threadsafe_function& signal : signals_) signal = open_signal(name);
  // Hooks run in reverse order, so this hook ends the wakes before the host closes the signals.
  napi_add_env_cleanup_hook(env_, tear_down, this);
}

napi_threadsafe_function Waker::open_signal(napi_value name) {
  const auto on_closed = [](napi_env /*env*/, void* waker, void* /*context*/) {
    auto* self = static_cast<Waker*>(waker);
    if (--self->open_signals_ == 0) delete self;
  };
  // A call that is still queued when the signal closes comes with no environment, and no waker.
  const auto on_call = [](napi_env env, napi_value /*function*/, void* waker, void* /*data*/) {
    if (env != nullptr) static_cast<Waker*>(waker)->run_callback();
  };
  napi_threadsafe_function signal = nullptr;
  napi_create_threadsafe_function(env_, nullptr, nullptr, name, 0, 1, this, on_closed, this,
                                  on_call, &signal);
  napi_unref_threadsafe_function(env_, signal);
  open_signals_++;
  return signal;
}

void Waker::tear_down(void* waker) {
  auto* self = static_cast<Waker*>(waker);
  self->is_torn_down_ = true;
  self->on_teardown_();
}

void Waker::wake() {
  napi_threadsafe_function signal = nullptr;
  {
    const std::lock_guard lock(mutex_);
    wait_due_ = true;
    if (std::exchange(callback_due_, true)) return;
    signal = signals_[next_signal_];
    next_signal_ = 1 - next_signal_;
  }
  napi_call_threadsafe_function(signal, nullptr, napi_tsfn_nonblocking);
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
  referenced ? napi_ref_threadsafe_function(env_, signals_[0])
             : napi_unref_threadsafe_function(env_, signals_[0]);
}

// Plain Node-API, as every call may fail while a worker is being terminated.
void Waker::run_callback() {
  if (closed_) return;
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
  napi_value result = nullptr;  // Deno crashes without a place for the result.
  if (napi_make_callback(env_, nullptr, receiver, callback, 0, nullptr, &result) != napi_ok) {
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
  // An environment that is ending closes its thread-safe functions itself.
  if (is_torn_down_) return;
  napi_remove_env_cleanup_hook(env_, tear_down, this);
  for (napi_threadsafe_function signal : signals_)
    napi_release_threadsafe_function(signal, napi_tsfn_release);
}

}  // namespace shim
