// Node-API cannot keep an ArrayBuffer's memory through a transfer, so this file calls V8. It looks
// the functions up at run time, by names that spell out their arguments. So the addon still loads
// on any host, and finds nothing on a host whose functions differ.
#include "binding/memory_share.h"

#ifdef __linux__
#include <dlfcn.h>

namespace shim {
namespace {

// The host's `std::shared_ptr<v8::BackingStore>`, whose C++ library may not be this addon's. Only
// the host reads it. A destructor makes the compiler pass it as it passes the real type.
struct HostSharedPointer {
  // NOLINTNEXTLINE(modernize-use-equals-default): a defaulted destructor would not count.
  ~HostSharedPointer() {}
  void* object;
  void* counts;
};

template <class Function>
Function* host_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace

// A `napi_value` is a `v8::Local`.
napi_value share_memory(napi_value array_buffer) {
  static auto* const current_isolate = host_function<void*()>("_ZN2v87Isolate10GetCurrentEv");
  static auto* const backing_store =
      host_function<HostSharedPointer(napi_value)>("_ZN2v811ArrayBuffer15GetBackingStoreEv");
  static auto* const new_array_buffer = host_function<napi_value(void*, HostSharedPointer)>(
      "_ZN2v811ArrayBuffer3NewEPNS_7IsolateESt10shared_ptrINS_12BackingStoreEE");
  if (current_isolate == nullptr || backing_store == nullptr || new_array_buffer == nullptr)
    return nullptr;
  // The new ArrayBuffer takes the share out of the pointer, which leaves nothing to release.
  return new_array_buffer(current_isolate(), backing_store(array_buffer));
}

}  // namespace shim

#else

napi_value shim::share_memory(napi_value /*array_buffer*/) { return nullptr; }

#endif
