#pragma once

#if defined(_WIN32)
#include <windows.h>
#elif defined(__APPLE__)
#include <dlfcn.h>
#endif

namespace shim {

// Node unloads an addon with the last worker that uses it, but our exit handlers and any thread
// that is still resolving a name need the code. On Linux, the linker's `-z nodelete` does this.
inline void keep_loaded() {
  [[maybe_unused]] static const char inside_addon = 0;
#if defined(_WIN32)
  HMODULE addon = nullptr;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     &inside_addon, &addon);
#elif defined(__APPLE__)
  if (Dl_info addon; dladdr(&inside_addon, &addon) != 0)
    dlopen(addon.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
#endif
}

}  // namespace shim
