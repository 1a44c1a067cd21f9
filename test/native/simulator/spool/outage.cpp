#include "simulator/spool/outage.h"

namespace shim::sim {
namespace {

// Longer than any backoff, with time to read and pack.
constexpr Micros kProgressTimeout = 90 * kSecond;

constexpr size_t kHealthyPadding = 200;
constexpr size_t kStoredBytesMax = 100;  // Of a message without padding.
constexpr size_t kOverfilledBytesMax = 16 << 10;

int32_t count_partitions(World& world, const std::string& topic) {
  return static_cast<int32_t>(world.cluster.topics().find(topic)->partitions.size());
}

}  // namespace

Outage::Outage(World& world, const Scenario& scenario, History& history, Dice& dice)
    : scenario_(scenario),
      history_(history),
      dice_(dice),
      stuck_topic_(scenario.topics.front()),
      partition_count_(count_partitions(world, stuck_topic_.name) + 1),
      stuck_partition_(partition_count_ - 1) {
  world.trace("OUTAGE of a new partition of " + stuck_topic_.name);
  world.cluster.topics().add_partitions(stuck_topic_.name, 1);
  world.cluster.topics().set_leader(stuck_topic_.name, stuck_partition_, -1);
}

Code Outage::produce(World& world, const Scenario::TopicPlan& plan, const Ledger::Draft& draft) {
  // No timeout may clear the way.
  TopicSettings settings = plan.settings;
  settings.message_timeout = 0;
  Topic& topic = world.call().open_topic(plan.name, settings);
  const Code refusal = world.ledger.produce(world.producer, topic, draft);
  world.call().close_topic(topic.index);
  return refusal;
}

void Outage::send_to_healthy(World& world) {
  const auto& plan = dice_.one_in(2) ? scenario_.topics.back() : stuck_topic_;
  const Ledger::Draft draft{dice_.between(0, plan.partition_count - 1), kHealthyPadding};
  Instant next_try = 0;
  const auto is_accepted = [&] {
    if (world.now() < next_try) return false;
    next_try = world.now() + 50 * kMillisecond;
    world.timeline.at(next_try, [] {});
    return produce(world, plan, draft) == Code::NoError;
  };
  require(is_accepted() || world.run_until(is_accepted, kProgressTimeout),
          "A stuck partition has filled the spool with settled messages");
  healthy_.push_back(world.ledger.size() - 1);
}

void Outage::run(Life& life) {
  World& world = life.world;
  const size_t bytes_max = world.producer.context().settings.spool.bytes_max;
  const size_t count = bytes_max <= kOverfilledBytesMax ? 2 * bytes_max / kHealthyPadding : 30;
  const auto rarity = dice_.pick<uint32_t>({1, 4, 20});
  for (size_t i = 0; i < count; i++) {
    if (stuck_bytes_ < bytes_max / 5 && dice_.one_in(rarity)) {
      const bool is_named = dice_.one_in(2);
      stuck_bytes_ += kStoredBytesMax;
      const Code refusal = produce(world, stuck_topic_, {is_named ? stuck_partition_ : -1});
      if (!is_named && refusal == Code::NoError) unnamed_.push_back(world.ledger.size() - 1);
    }
    send_to_healthy(world);
    if (dice_.one_in(10)) world.run_for(dice_.span(300 * kMillisecond));
  }
  require_reports(world, healthy_, "waits behind a partition that is stuck");
}

void Outage::remove_partition(World& world) {
  world.trace("FAULT " + stuck_topic_.name + " is made anew with fewer partitions");
  world.recreate_topic(stuck_topic_.name, partition_count_ - 1);
  require_reports(world, unnamed_, "waits for a partition that it did not ask for");
}

void Outage::require_reports(World& world, const std::vector<size_t>& ids, const char* complaint) {
  auto next = ids.begin();
  const auto has_all = [&] {
    while (next != ids.end() && history_.is_reported(*next)) ++next;
    return next == ids.end();
  };
  if (!world.run_until(has_all, kProgressTimeout)) world.ledger.require(false, *next, complaint);
}

void Outage::end(World& world) {
  world.trace("HEAL");
  if (count_partitions(world, stuck_topic_.name) < partition_count_)
    world.cluster.topics().add_partitions(stuck_topic_.name, 1);
  world.cluster.topics().set_leader(stuck_topic_.name, stuck_partition_, 1);
}

}  // namespace shim::sim
