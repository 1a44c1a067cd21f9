#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace shim::sim {

// How often each thing happened, by name.
using Tally = std::map<std::string, int64_t>;

// Runs the seed's scenario, heals it and checks every invariant. Throws on the first that fails.
void simulate(uint64_t seed, bool traced, Tally& tally);

// The same for a series of producers on one spool, each of which is ended at random.
void simulate_spool(uint64_t seed, bool traced, Tally& tally);

}  // namespace shim::sim
