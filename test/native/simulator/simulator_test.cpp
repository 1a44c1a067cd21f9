#include <gtest/gtest.h>

#include <cstdlib>

#include "simulator/simulation.h"

namespace shim::sim {
namespace {

uint64_t number_from(const char* variable, uint64_t otherwise) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): no thread sets any.
  return text == nullptr ? otherwise : std::stoull(text);
}

using Simulation = decltype(&simulate);

void run_seeds(Simulation run, uint64_t usual_count) {
  constexpr int kFailuresShown = 5;
  const uint64_t replayed = number_from("SIMULATOR_SEED", 0);
  const uint64_t first = replayed > 0 ? replayed : number_from("SIMULATOR_FIRST", 1);
  const uint64_t end = first + (replayed > 0 ? 1 : number_from("SIMULATOR_SEEDS", usual_count));
  Tally tally;
  int failures = 0;
  for (uint64_t seed = first; seed < end; seed++) {
    try {
      run(seed, replayed > 0, tally);
      tally["seeds"]++;
    } catch (const std::exception& violation) {
      ADD_FAILURE() << "SIMULATOR_SEED=" << seed << ": " << violation.what();
      if (++failures == kFailuresShown) return;
    }
  }
  for (const auto& [name, count] : tally) std::cout << name << ": " << count << "\n";
}

TEST(Simulator, KeepsEveryPromiseUnderFaults) { run_seeds(simulate, 1000); }

TEST(Simulator, KeepsEveryPromiseWithASpool) { run_seeds(simulate_spool, 300); }

TEST(Simulator, ATracedReplayIsTheSameRun) {
  for (uint64_t seed = 1; seed <= 40; seed++) {
    const Simulation run = seed <= 25 ? simulate : simulate_spool;
    Tally first;
    Tally replay;
    run(seed, false, first);
    testing::internal::CaptureStdout();
    run(seed, true, replay);
    EXPECT_NE(testing::internal::GetCapturedStdout().find("SEND"), std::string::npos);
    EXPECT_EQ(first, replay);
  }
}

}  // namespace
}  // namespace shim::sim
