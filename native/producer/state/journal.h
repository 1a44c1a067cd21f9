#pragma once

#include "producer/state/topic.h"

namespace shim {

// All that the sending of batches sees of a spool. This base class is a producer without one.
class Journal {
 public:
  virtual ~Journal() = default;

  // Whether a message outlasts every failure but its own.
  virtual bool keeps_messages() const { return false; }

  // Whether a batch that a broker has refused is to wait and be sent again, rather than fail.
  virtual bool keeps(const Partition& /*partition*/, const Failure& /*refusal*/) { return false; }

  // Stores the batch's number. If false, the batch must wait for the session's `on_resume`.
  virtual bool may_send(const Partition& /*partition*/, Batch& /*batch*/) { return true; }

  // Whether the brokers would take a number from before a restart for the same batch.
  virtual bool is_recognisable(const Topic& /*topic*/, const BatchNumber& /*number*/) const {
    return false;
  }

  // The batch may be in the log, and is about to be sent as a new one. True if the journal logs
  // that.
  virtual bool announce_repeat(const Batch& /*batch*/) { return false; }

  // Call before a batch is reported. Gives the error to report it with, or nothing if the spool has
  // taken its messages back.
  virtual std::optional<Code> settle(Batch& /*batch*/, Code error) { return error; }
};

}  // namespace shim
