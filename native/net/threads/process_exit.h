#pragma once

#ifdef _WIN32
#include <openssl/crypto.h>
#else
#include <cstdlib>
#endif

namespace shim {

// Has `handler` run when the process exits, while the other threads are alive to be joined.
inline void at_process_exit(void (*handler)()) {
#ifdef _WIN32
  // A DLL's own `atexit` handlers run after Windows has killed the other threads, which may hold
  // locks.
  // OpenSSL is part of Node's executable, whose handlers run before that.
  OPENSSL_atexit(handler);
#else
  std::atexit(handler);
#endif
}

}  // namespace shim
