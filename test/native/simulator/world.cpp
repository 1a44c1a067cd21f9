#include "simulator/world.h"

#include <cstdio>

namespace shim::sim {
namespace {

// Far more than any test needs: a producer that gets here is spinning.
constexpr int64_t kTurnsMax = 1'000'000;

// Log lines would wake the handles, and a traced run would then differ from the one that it
// replays.
constexpr uint32_t kAllButLogs = ~(1U << static_cast<int>(Notice::Kind::Log));

}  // namespace

World::World(const Settings& settings, int32_t broker_count, uint64_t seed)
    : cluster({broker_count, SIZE_MAX}),
      producer(settings, seed, timeline.now()),
      network(timeline, cluster, producer, seed) {
  open_handle();
  producer.cluster().add_bootstrap(Network::address_of(1));
}

HandleId World::open_handle() {
  return handles_.emplace_back(
      producer.mailboxes().open(kAllButLogs, [this] { woken_ = true; }).value());
}

// Handles act only when they are woken, so a missing signal shows as a stall.
void World::turn() {
  require(++turns_ < kTurnsMax, "The producer is spinning");
  producer.handle_timeout();
  for (Command& command : producer.poll_commands()) {
    if (const auto* line = std::get_if<Print>(&command)) {
      trace(line->facility + " " + line->text);
    } else {
      network.carry_out(std::move(command));
    }
  }
  producer.wake_handles();
  if (!std::exchange(woken_, false)) return;
  timeline.after(0, [this] {
    for (const HandleId handle : handles_) {
      if (producer.mailboxes()[handle].open) ledger.serve(producer, handle);
    }
    if (on_wake) on_wake();
  });
}

bool World::run_until(const std::function<bool()>& done, Micros patience) {
  const Instant end = now() + patience;
  for (turn(); !done(); turn()) {
    const Instant next = std::min(timeline.next(), producer.poll_deadline());
    timeline.jump_to(std::min(next, end));
    producer.advance(now());
    cluster.advance(now());
    if (next > end) return false;
    if (timeline.next() <= now()) timeline.run_next();
  }
  return true;
}

void World::run_for(Micros span) {
  run_until([] { return false; }, span);
}

bool World::settle() {
  return run_until([this] { return ledger.unreported() == 0; });
}

void World::recreate_topic(const std::string& name, int32_t partition_count) {
  for (const Log& log : logs_of(cluster)) {
    if (log.topic == name) deleted_logs_.push_back(log);
  }
  cluster.topics().remove(name);
  cluster.topics().create(name, partition_count);
}

std::vector<Log> World::logs() {
  std::vector<Log> all = logs_of(cluster);
  all.insert(all.end(), deleted_logs_.begin(), deleted_logs_.end());
  return all;
}

void World::trace(const std::string& text) {
  if (producer.context().settings.debug_contexts == 0) return;
  std::printf("%.6f %s\n", static_cast<double>(now()) / kSecond, text.c_str());
}

}  // namespace shim::sim
