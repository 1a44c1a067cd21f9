// Makes allocations fail. The linker sends those of the core through allocation_faults.cpp.
#pragma once

#include <cstdint>
#include <utility>

namespace shim::samples {

struct AllocationFaults {
  int64_t successes = 0;  // Before the first failure.
  int64_t failures = 0;
  bool apply = false;
};

AllocationFaults& allocation_faults();  // This thread's.

// Only allocations within `work` count, so that the test's own never fail.
template <class Work>
decltype(auto) fallibly(Work work) {
  struct Scope {
    bool before = std::exchange(allocation_faults().apply, true);
    ~Scope() { allocation_faults().apply = before; }
  } const scope;
  return work();
}

}  // namespace shim::samples
