#pragma once

#ifdef _WIN32
#include <windows.h>
#else
#include <cstdlib>
#endif

namespace shim {

// Has `handler` run when the process exits, while the other threads are alive to be joined.
inline void at_process_exit(void (*handler)()) {
#ifdef _WIN32
  // A DLL's own `atexit` handlers run after Windows has killed the other threads, which may hold
  // locks. The handlers of the OpenSSL in Node's executable run before that. Under a host that has
  // no such function, `handler` does not run.
  using AtExit = int (*)(void (*)());
  const FARPROC found = GetProcAddress(GetModuleHandleW(nullptr), "OPENSSL_atexit");
  if (found != nullptr) reinterpret_cast<AtExit>(reinterpret_cast<void*>(found))(handler);
#else
  std::atexit(handler);
#endif
#ifdef __linux__
  // Bun ends with `quick_exit`, which runs only these handlers.
  std::at_quick_exit(handler);
#endif
}

}  // namespace shim
