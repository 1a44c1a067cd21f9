// Each adds one family of functions to the addon. `lib/binding/addon.ts` documents them.
#pragma once

#include <napi.h>

namespace shim {

void export_lifecycle(Napi::Object exports);
void export_topics(Napi::Object exports);
void export_produce(Napi::Object exports);
void export_spool(Napi::Object exports);
void export_spool_operation(Napi::Object exports);
void export_events(Napi::Object exports);
void export_transactions(Napi::Object exports);
void export_queries(Napi::Object exports);
void export_admin(Napi::Object exports);
void export_security(Napi::Object exports);

using Call = const Napi::CallbackInfo&;

// Why a spool last refused a message of this thread, such as "ENOSPC".
std::string& last_disk_errno();

// Calls `handle_out_of_memory` on the producer of the first argument, if that is an open port, and
// throws a RangeError.
[[noreturn]] void fail_for_lack_of_memory(Call call);

template <auto kFunction>
auto call_catching_bad_alloc(Call call) {
  try {
    return kFunction(call);
  } catch (const std::bad_alloc&) {
    fail_for_lack_of_memory(call);
  }
}

template <auto kFunction>
void export_function(Napi::Object exports, const char* name) {
  exports.Set(name, Napi::Function::New<call_catching_bad_alloc<kFunction>>(exports.Env(), name));
}

// Each throws for an argument of another type.
inline int32_t int_at(Call call, size_t at) { return call[at].As<Napi::Number>(); }
inline int64_t long_at(Call call, size_t at) { return call[at].As<Napi::Number>(); }
inline bool truth_at(Call call, size_t at) { return call[at].As<Napi::Boolean>(); }
inline std::string text_at(Call call, size_t at) { return call[at].As<Napi::String>(); }

template <class Number>
Napi::Value js_number(Call call, Number number) {
  return Napi::Number::New(call.Env(), static_cast<double>(number));
}

template <class Item, class Convert>
Napi::Array js_array(Call call, const std::vector<Item>& items, Convert convert) {
  Napi::Array array = Napi::Array::New(call.Env(), items.size());
  uint32_t at = 0;
  for (const Item& item : items) array.Set(at++, convert(call, item));
  return array;
}

template <class... Items>
Napi::Value js_tuple(Call call, const Items&... items) {
  Napi::Array array = Napi::Array::New(call.Env(), sizeof...(items));
  uint32_t at = 0;
  (array.Set(at++, items), ...);
  return array;
}

}  // namespace shim
