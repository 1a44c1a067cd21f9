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

// Whether allocations may fail while it lasts.
class AllocationScope {
 public:
  explicit AllocationScope(bool may_fail)
      : before_(std::exchange(allocation_faults().apply, may_fail)) {}
  ~AllocationScope() { allocation_faults().apply = before_; }

 private:
  const bool before_;
};

// Only allocations within `work` count, so that the test's own never fail.
template <class Work>
decltype(auto) fallibly(Work work) {
  const AllocationScope scope(true);
  return work();
}

}  // namespace shim::samples
