// Assertions run in test and sanitized builds, which define SHIM_ASSERTIONS. They state what our
// own code must keep true, and never judge the input of a caller or a broker.
#pragma once

#include <stdexcept>
#include <string>

#ifdef SHIM_ASSERTIONS

namespace shim {

// Throws, so that the simulator can name the seed. Anywhere else the exception ends the process.
[[noreturn]] inline void fail_assertion(const char* condition, const char* file, int line) {
  throw std::logic_error(std::string(file) + ":" + std::to_string(line) + ": " + condition);
}

}  // namespace shim

#define SHIM_ASSERT(condition) \
  ((condition) ? void() : ::shim::fail_assertion(#condition, __FILE__, __LINE__))

#else

#define SHIM_ASSERT(condition) static_cast<void>(sizeof(static_cast<bool>(condition)))

#endif
