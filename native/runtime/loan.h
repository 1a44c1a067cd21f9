#pragma once

#include <memory>

#include "protocol/bytes.h"

namespace shim {

// A value that stays in its sender's memory, unchanged until the last reference to the loan is
// dropped. That can happen on any thread.
//
// The lender may move the bytes until the lender releases the producer's lock.
struct Loan {
  Bytes bytes;
};

using LoanPtr = std::shared_ptr<const Loan>;

// A loan, and where in a batch's records its bytes belong.
struct Gap {
  size_t at = 0;
  LoanPtr loan;
};

}  // namespace shim
