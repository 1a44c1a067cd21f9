#pragma once

#include "producer/send/session.h"

namespace shim {

// Names what the producer is waiting for, so that a timeout says more than that time ran out. Each
// answer is empty if nothing is known to be wrong.
class TimeoutCauses {
 public:
  TimeoutCauses(const Context& context, const Cluster& cluster, const Topics& topics,
                const Session& session)
      : context_(context), cluster_(cluster), topics_(topics), session_(session) {}

  std::string of_batch(const Batch& batch) const;
  std::string of_partition(const Topic& topic, int32_t index, bool has_sent = false) const;
  std::string of_transactional_call() const;

 private:
  std::string of_waiting_for_metadata(const Topic& topic) const;

  const Context& context_;
  const Cluster& cluster_;
  const Topics& topics_;
  const Session& session_;
};

}  // namespace shim
