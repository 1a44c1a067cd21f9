#include "binding/lender.h"

namespace shim {
namespace {

// Empty if the value is not an ArrayBuffer, or is detached.
Bytes contents_of(napi_env env, napi_value memory) {
  void* data = nullptr;
  size_t size = 0;
  napi_get_arraybuffer_info(env, memory, &data, &size);
  return {static_cast<const uint8_t*>(data), size};
}

}  // namespace

void Lender::release_kept() {
  References ended;
  {
    const std::lock_guard lock(mutex_);
    ended.swap(ended_kept_);
  }
  for (napi_ref reference : ended) napi_delete_reference(env_, reference);
}

napi_value Lender::take_back() {
  release_kept();
  napi_ref reference = nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (ended_.empty()) return nullptr;
    reference = ended_.front();
    ended_.pop_front();
  }
  napi_value memory = nullptr;
  napi_get_reference_value(env_, reference, &memory);
  napi_delete_reference(env_, reference);
  return memory;
}

void Lender::close() {
  const std::lock_guard lock(mutex_);
  waker_ = nullptr;
  lent_.splice(lent_.end(), ended_);
  lent_.splice(lent_.end(), ended_kept_);
  for (napi_ref reference : lent_) napi_delete_reference(env_, reference);
  lent_.clear();
}

Lender::Value::~Value() {
  if (!unused_.empty()) return;
  const std::lock_guard lock(lender_->mutex_);
  if (lender_->waker_ == nullptr) return;
  References& ended = is_seized_ ? lender_->ended_ : lender_->ended_kept_;
  if (ended.empty()) lender_->waker_->wake();
  ended.splice(ended.end(), lender_->lent_, reference_);
}

// Plain Node-API, as every call may fail while a worker is being terminated.
napi_value Lender::Value::seize(napi_value array, napi_value transfer) {
  napi_env env = lender_->env_;
  napi_value before = nullptr;
  napi_value after = nullptr;
  size_t offset = 0;
  napi_get_typedarray_info(env, array, nullptr, nullptr, nullptr, &before, &offset);
  if (napi_call_function(env, array, transfer, 1, &before, &after) != napi_ok) {
    napi_value ignored = nullptr;
    napi_get_and_clear_last_exception(env, &ignored);
  }

  const size_t end = offset + bytes.size();
  const Bytes left = contents_of(env, before);
  if (left.size() >= end) {
    copy_.append(left.subspan(offset, bytes.size()));
    bytes = copy_.bytes();
    return nullptr;
  }
  const Bytes moved = contents_of(env, after);
  if (moved.size() < end) throw std::bad_alloc();
  bytes = moved.subspan(offset, bytes.size());
  is_seized_ = true;
  keep(after);
  return after;
}

void Lender::Value::keep(napi_value memory) {
  if (napi_create_reference(lender_->env_, memory, 1, &*reference_) != napi_ok)
    throw std::bad_alloc();
  const std::lock_guard lock(lender_->mutex_);
  lender_->lent_.splice(lender_->lent_.end(), unused_);
}

}  // namespace shim
