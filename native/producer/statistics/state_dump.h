#pragma once

#include "cluster/cluster.h"
#include "producer/reports/producer_context.h"
#include "producer/state/topic.h"

namespace shim {

// The producer's queue, brokers and partitions, a line each, for a person to read.
std::string dump_state(const ProducerContext& context, const Cluster& cluster,
                       const Topics& topics);

}  // namespace shim
