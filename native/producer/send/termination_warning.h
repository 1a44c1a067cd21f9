#pragma once

#include "producer/reports/producer_context.h"
#include "producer/send/timeout_causes.h"

namespace shim {

// Counts the messages that are lost as a producer ends, and says what held them up. Empty if none
// is. `promises_settle` is false once no JavaScript can run.
std::string termination_warning(const ProducerContext& context, const Topics& topics,
                                const TimeoutCauses& causes, bool promises_settle);

}  // namespace shim
