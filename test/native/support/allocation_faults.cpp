#include "support/allocation_faults.h"

#include <cstddef>
#include <new>

namespace shim::samples {

AllocationFaults& allocation_faults() {
  thread_local AllocationFaults faults;
  return faults;
}

namespace {

bool allocation_must_fail() {
  AllocationFaults& faults = allocation_faults();
  if (!faults.apply || faults.failures == 0) return false;
  const bool fails = faults.successes == 0;
  (fails ? faults.failures : faults.successes)--;
  return fails;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming): the linker's.
extern "C" {

void* __real__Znwm(size_t bytes);
void* __real_realloc(void* memory, size_t bytes);

void* __wrap__Znwm(size_t bytes) {
  if (allocation_must_fail()) throw std::bad_alloc();
  return __real__Znwm(bytes);
}

void* __wrap_realloc(void* memory, size_t bytes) {
  return allocation_must_fail() ? nullptr : __real_realloc(memory, bytes);
}
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming)

}  // namespace shim::samples
