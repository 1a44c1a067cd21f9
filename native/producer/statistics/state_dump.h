#pragma once

#include "producer/producer.h"

namespace shim {

// The producer's queue, brokers and partitions, a line each, for a person to read.
std::string dump_state(const Producer& producer);

}  // namespace shim
