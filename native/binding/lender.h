#pragma once

#include <napi.h>

#include <list>
#include <mutex>

#include "binding/waker.h"
#include "runtime/loan.h"

namespace shim {

// Keeps the memory of a handle's loans from the garbage collector, and returns the memory as each
// loan ends. Finalisers could not do that, as a loop that only polls never runs finalisers.
//
// The handle's thread owns the lender, but a loan may end on any thread.
class Lender : public std::enable_shared_from_this<Lender> {
 public:
  class Value;

  Lender(napi_env env, Waker& waker) : env_(env), waker_(&waker) {}

  // The seized memory of a loan that has ended, or null. It also calls `release_kept`.
  napi_value take_back();

  // Lets go of the kept memory of the loans that have ended.
  void release_kept();

  // Releases all lent memory. Nothing may read a loan after this.
  void close();

 private:
  using References = std::list<napi_ref>;

  napi_env env_;
  std::mutex mutex_;  // Guards what follows.
  Waker* waker_;      // Null once closed.
  References lent_;
  References ended_;  // Of seized memory.
  References ended_kept_;
};

// A loan of the first bytes of a caller's array.
class Lender::Value : public Loan {
 public:
  Value(Lender& lender, Bytes value) : Loan{value}, lender_(lender.shared_from_this()) {}
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;
  ~Value();

  // Keeps the caller from changing the bytes. `transfer` moves the array's memory to a new
  // ArrayBuffer, which this call returns. If the transfer fails, the bytes are copied and the call
  // returns null. Throws `std::bad_alloc` if the bytes are lost.
  napi_value seize(napi_value array, napi_value transfer);

  // Keeps the ArrayBuffer that has the bytes, which no caller may be able to reach, until the loan
  // ends. Throws `std::bad_alloc` if it cannot.
  void keep(napi_value memory);

 private:
  std::shared_ptr<Lender> lender_;
  // The loan's list node is allocated in advance, so that taking the memory cannot fail.
  References unused_{nullptr};
  References::iterator reference_ = unused_.begin();
  bool is_seized_ = false;
  Buffer copy_;
};

}  // namespace shim
