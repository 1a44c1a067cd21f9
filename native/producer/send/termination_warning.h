#pragma once

#include "producer/reports/producer_context.h"
#include "producer/send/timeout_causes.h"

namespace shim {

// A warning that counts the messages that are lost as a producer ends, and says why they were not
// delivered. Empty if no message is lost. `promises_settle` is false once no JavaScript can run.
std::string termination_warning(const ProducerContext& context, const Topics& topics,
                                const TimeoutCauses& causes, bool promises_settle);

}  // namespace shim
