#include "simulator/simulation.h"

#include "simulator/application.h"
#include "simulator/faults.h"
#include "simulator/guarantees.h"

namespace shim::sim {
namespace {

void check_deadlines(const World& world, const Settings& settings) {
  const Ledger& ledger = world.ledger;
  // A batch expires whole, and takes records for a while. A sweep dates them.
  const Micros slack =
      std::max(settings.linger, 100 * kMillisecond) + Pace::kWindow + world.paused();
  for (size_t id = 0; id < ledger.size(); id++) {
    const Ledger::Entry& entry = ledger[id];
    const Micros timeout = entry.settings.message_timeout;
    const Micros waited = entry.settled_at - entry.produced_at;
    const bool waited_for_memory = entry.error == Code::LocalCritSysResource;
    if (timeout > 0 && waited > timeout + slack && !waited_for_memory)
      throw Violation(ledger.describe(id) + " was late");
    // The code also stands for a last attempt that timed out.
    const bool expired = entry.error == Code::LocalMsgTimedOut && settings.retries_max == INT32_MAX;
    if (expired && (timeout == 0 || waited < timeout)) {
      throw Violation(ledger.describe(id) + " expired early");
    }
  }
}

void check_failures_have_a_cause(World& world, const Scenario& scenario) {
  // A coordinator cannot tell the producer's own late InitProducerId from a rival's.
  const bool may_fence_itself = scenario.transactional() && scenario.late_requests;
  if (const Failure& fatal = world.producer.context().fatal) {
    const bool fenced = fatal.code == Code::LocalFenced || fatal.code == Code::InvalidTxnState ||
                        fatal.code == Code::InvalidProducerIdMapping;
    if (scenario.memory_fails && fatal.code == Code::LocalCritSysResource) return;
    const bool is_provoked = scenario.deadly && scenario.mode != Scenario::Mode::Automatic;
    if (is_provoked || (may_fence_itself && fenced)) return;
    throw Violation("A fatal error had no cause: " + fatal.text);
  }
  // In a transaction, the user's own abort fails messages. It checks that none was forced on it.
  if (!scenario.forgiving || scenario.transactional()) return;
  for (size_t id = 0; id < world.ledger.size(); id++) {
    if (!world.ledger[id].delivered()) {
      throw Violation(world.ledger.describe(id) + " failed, though every fault could be retried");
    }
  }
}

void check_rest(World& world, const Scenario& scenario) {
  const Load queued = world.producer.context().handles.queued();
  require(queued.messages == 0 && queued.bytes == 0, "Queue room has leaked");
  require(world.producer.has_broken_down() || world.producer.context().pool.used_bytes() == 0,
          "Batch memory has leaked");
  require(world.ledger.loans_out() == 0, "A loan has not ended");
  require(std::cmp_less_equal(world.network.connections_open(), scenario.broker_count + 1),
          "Connections have leaked");
  const int64_t turns_before = world.turns();
  world.run_for(60 * kSecond);
  require(world.turns() - turns_before < 200, "The idle producer keeps working");
  if (world.producer.context().fatal || scenario.late_requests) return;
  for (const Log& log : logs_of(world.cluster)) {
    require(log.records->end_offset(mock::Isolation::ReadCommitted) ==
                log.records->end_offset(mock::Isolation::ReadUncommitted),
            "A transaction was left open");
  }
}

void count(World& world, const Scenario& scenario, Tally& tally) {
  tally["messages"] += static_cast<int64_t>(world.ledger.size());
  for (const Ledger::Entry& entry : world.ledger.entries()) {
    if (entry.leased) tally["messages accepted under a lease"]++;
    if (entry.borrowed) tally["values sent uncopied"]++;
    if (entry.delivered()) continue;
    tally[entry.persisted == Persisted::No ? "failed, not persisted"
                                           : "failed, possibly persisted"]++;
  }
  if (world.producer.has_broken_down()) {
    tally["breakdowns for lack of memory"]++;
  } else if (world.producer.context().fatal) {
    tally[scenario.deadly ? "fatal errors, provoked" : "fenced by its own late request"]++;
  }
  tally["turns"] += world.turns();
}

}  // namespace

void simulate(uint64_t seed, bool traced, Tally& tally) {
  Dice dice(seed);
  Scenario scenario(dice);
  if (traced || scenario.memory_fails) scenario.log_everything();
  World world(scenario.settings, scenario.broker_count, dice.seed());
  world.is_traced = traced;
  world.trace("Seed " + std::to_string(seed) + ": " + scenario.describe());
  scenario.set_up(world.cluster);
  scenario.set_up(world.network);
  Guarantees guarantees(world, scenario);
  const Faults faults(world, scenario, dice.seed());
  Application application(world, scenario, dice.seed());

  world.run_for(scenario.duration);
  require(world.run_until([&] { return application.finished(); }) && world.settle(),
          "The producer made no progress after the faults had ended");
  world.run_for(90 * kSecond);  // For late requests, and timeouts on dead connections.
  check_rest(world, scenario);
  check_failures_have_a_cause(world, scenario);
  check_deadlines(world, scenario.settings);

  world.cluster.advance(world.now() + 3600 * kSecond);  // Ends abandoned transactions.
  const std::vector<Log> logs = world.logs();
  guarantees.check_warnings_have_a_cause();
  world.ledger.check(logs, [&](const Log& log) { return guarantees.promises_for(log); });
  if (scenario.transactional()) application.check_transactions(logs);

  count(world, scenario, tally);
  guarantees.count(tally);
  tally["faults"] += faults.injected();
  tally["transactions committed"] += application.rounds_committed();
}

}  // namespace shim::sim
