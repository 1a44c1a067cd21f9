#include "simulator/world.h"

#include <cstdio>

#include "support/allocation_faults.h"

namespace shim::sim {
namespace {

// Far more than any test needs: a producer that gets here is spinning.
constexpr int64_t kTurnsMax = 1'000'000;

// Log lines would wake the handles, and a traced run would then differ from the one that it
// replays.
constexpr uint32_t kAllButLogs = ~(1U << static_cast<int>(Notice::Kind::Log));

Settings with_clock_of(const Timeline& timeline, Settings settings) {
  settings.clock = [&timeline] { return timeline.now(); };
  return settings;
}

}  // namespace

World::World(const Settings& settings, std::shared_ptr<Site> shared, uint64_t seed)
    : site(std::move(shared)),
      producer(with_clock_of(timeline, settings), seed, timeline.now()),
      network(timeline, cluster, producer, seed) {
  open_handle();
  producer.add_bootstrap(Network::address_of(1));
}

World::~World() {
  timeline = {};  // Its tasks hold batches, which must go before the producer.
  samples::allocation_faults() = {};
}

HandleId World::open_handle() {
  const HandleId handle = call().open_handle(kAllButLogs, [this] { woken_ = true; }).value();
  ledger.connect(producer, handle);
  return handles_.emplace_back(handle);
}

Producer& World::call() {
  samples::fallibly([this] { producer.begin_call(now()); });
  return producer;
}

Producer& World::call_keeping_lease() {
  producer.advance(now());
  return producer;
}

void World::pause(Micros span) {
  trace("PAUSE for " + std::to_string(span) + " us");
  timeline.jump_to(now() + span);
  paused_ += span;
}

// Handles act only when they are woken, so a missing signal shows as a stall.
void World::turn() {
  if (has_died()) return;
  require(++turns_ < kTurnsMax, "The producer is spinning");
  producer.advance(now());
  samples::fallibly([this] { producer.handle_timeout(); });
  if (has_died()) return;
  producer.check_invariants();
  if (producer.has_broken_down()) network.disconnect_all();
  for (Command& command : producer.poll_commands()) {
    if (const auto* line = std::get_if<Print>(&command)) {
      print(*line);
    } else if (auto* job = std::get_if<UseDisk>(&command)) {
      on_disk_job(std::move(*job));
    } else {
      network.carry_out(std::move(command));
    }
  }
  producer.wake_handles();
  if (!std::exchange(woken_, false)) return;
  timeline.after(0, [this] {
    if (has_died()) return;
    serve_handles();
    if (on_wake) on_wake();
  });
}

void World::print(const Print& line) {
  trace(line.facility + " " + line.text);
  if (on_print) on_print(line);
}

void World::serve_handles() {
  for (const HandleId handle : handles_) {
    if (producer.handle_state(handle).open) ledger.serve(producer, handle);
  }
}

void World::read_last_words() {
  for (const Command& command : producer.poll_commands()) {
    if (const auto* line = std::get_if<Print>(&command)) print(*line);
  }
  serve_handles();
}

bool World::run_until(const std::function<bool()>& done, Micros patience) {
  const Instant end = now() + patience;
  for (turn(); !done(); turn()) {
    const Instant next = std::min(timeline.next(), has_died() ? kNever : producer.poll_deadline());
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
    if (log.topic == name) site->deleted_logs.push_back(log);
  }
  cluster.topics().remove(name);
  cluster.topics().create(name, partition_count);
}

std::vector<Log> World::logs() {
  std::vector<Log> all = logs_of(cluster);
  all.insert(all.end(), site->deleted_logs.begin(), site->deleted_logs.end());
  return all;
}

void World::trace(const std::string& text) {
  if (!is_traced) return;
  std::printf("%.6f %s\n", static_cast<double>(now()) / kSecond, text.c_str());
}

}  // namespace shim::sim
