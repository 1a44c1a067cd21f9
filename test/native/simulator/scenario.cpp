#include "simulator/scenario.h"

#include "codec/codec.h"
#include "support/settings.h"

namespace shim::sim {

Scenario::Scenario(Dice& dice, bool has_spool)
    : mode(has_spool ? dice.pick({Mode::Plain, Mode::Automatic, Mode::Automatic, Mode::Idempotent})
                     : dice.pick({Mode::Plain, Mode::Automatic, Mode::Automatic, Mode::Idempotent,
                                  Mode::ClassicTransactions, Mode::Version2Transactions})),
      obstacle(mode == Mode::Automatic && !has_spool && dice.one_in(2)
                   ? dice.pick({Obstacle::NotOffered, Obstacle::NotAuthorized, Obstacle::NoIdsYet,
                                Obstacle::OldFormat, Obstacle::WeakAcks})
                   : Obstacle::None),
      forgiving(dice.one_in(has_spool ? 2 : 3)),
      late_requests(dice.one_in(2)),
      deadly(!forgiving && dice.one_in(4)),
      epochs_run_out(dice.one_in(8)),
      old_brokers(mode != Mode::Version2Transactions && dice.one_in(4)),
      memory_fails(!forgiving && dice.one_in(4)),
      pauses(dice.one_in(3)),
      broker_count(dice.between(1, 3)),
      latency_max(dice.pick({200, 2000, 20'000})),
      duration(dice.pick({300 * kMillisecond, 2 * kSecond, 10 * kSecond})) {
  draw_settings(dice);
  for (int32_t i = dice.between(1, 2); i > 0; i--) {
    topics.push_back({"t" + std::to_string(i), dice.between(1, 3), draw_topic_settings(dice)});
  }
  if (has_spool) draw_spool_settings(dice);
}

// Small files are sealed, reused and summed up many times in a run.
void Scenario::draw_spool_settings(Dice& dice) {
  for (TopicPlan& topic : topics)
    topic.settings.acks = topic.settings.acks == 0 ? int16_t{-1} : topic.settings.acks;
  settings.queue_messages_max = dice.pick({3, 20, 100'000});
  settings.print_logs = true;
  settings.spool = {.bytes_max = dice.pick<size_t>({16, 64, 256}) << 10,
                    .sync_interval = dice.pick({0, 0, 20, 1000}) * kMillisecond,
                    .block_bytes = 64,
                    .topic = topics.front().settings,
                    .report_flags = Ticket::kReportFailure | Ticket::kReportSuccess,
                    .has_default_partitioner = true};
  // These must not apply to an earlier producer's messages, which have their own.
  settings.spool.topic.message_timeout = kMillisecond;
  settings.spool.topic.acks = 0;
}

void Scenario::draw_settings(Dice& dice) {
  settings = samples::default_settings();
  settings.idempotence = mode == Mode::Plain ? Idempotence::Off : Idempotence::On;
  settings.gapless = mode == Mode::Idempotent && deadly && dice.one_in(2);
  if (transactional()) settings.transactional_id = "txn";
  settings.transaction_timeout_ms = deadly && dice.one_in(3) ? 2000 : 900'000;
  settings.queue_messages_max = dice.pick({20, 100'000, 100'000});
  settings.batch_records_max = dice.pick<size_t>({1, 2, 5, 10'000});
  settings.batch_bytes_max = dice.pick<size_t>({300, 1'000'000});
  settings.message_bytes_max = dice.pick<size_t>({1000, 1'000'000});
  settings.linger = dice.pick({0, 0, 5, 50}) * kMillisecond;
  settings.retries_max = forgiving || dice.one_in(2) ? INT32_MAX : dice.between(1, 3);
  settings.retry_backoff = {dice.pick({1, 20, 100}) * kMillisecond, kSecond};
  settings.requests_in_flight_max = dice.pick<size_t>({1, 3, 5, 5, 5});
  settings.unwritten_requests_max = dice.pick<size_t>({1, 10});
  settings.socket_timeout = dice.pick({300, 2000, 60'000}) * kMillisecond;
  settings.connection_idle_max = dice.pick({0, 0, 500}) * kMillisecond;
  settings.reconnect_backoff = {dice.pick({5, 100}) * kMillisecond, dice.pick({1, 10}) * kSecond};
  settings.topic_propagation_max = (forgiving ? 3600 : dice.pick({1, 30})) * kSecond;
  // A few messages make a burst, and small rings wrap, fill and grow.
  settings.ring = {dice.pick({1, 1, 3, 128}), 256, dice.pick({1024, 16'384}), 1};
  settings.metadata_interval = dice.pick({5, 300}) * kSecond;
  settings.rebootstrap = !dice.one_in(4);
  if (mode != Mode::Automatic) return;
  settings.idempotence = Idempotence::Auto;
  settings.print_logs = true;  // The log says where a promise no longer holds.
  if (dice.one_in(2)) settings.requests_in_flight_max = 1'000'000;
}

TopicSettings Scenario::draw_topic_settings(Dice& dice) const {
  TopicSettings topic = samples::default_topic_settings();
  if (mode == Mode::Plain || obstacle == Obstacle::WeakAcks)
    topic.acks = dice.pick<int16_t>({-1, -1, 1, 0});
  topic.message_timeout = forgiving ? 0 : dice.pick({400, 1500, 8000, 300'000}) * kMillisecond;
  topic.partitioner = static_cast<Partitioner>(dice.between(0, 6));
  const Codec codec = kCodecs.at(static_cast<size_t>(dice.between(0, 3)));
  if (dice.one_in(4) && codec_available(codec)) topic.codec = codec;
  return topic;
}

void Scenario::set_up(mock::Cluster& cluster) const {
  for (const auto& topic : topics) {
    cluster.topics().create(topic.name, topic.partition_count);
  }
  cluster.coordinator().set_version2(mode == Mode::Version2Transactions);
  if (epochs_run_out) cluster.coordinator().set_first_epoch(INT16_MAX - 2);
  if (old_brokers) {
    // Neither topic ids, leader hints nor flexible versions.
    cluster.set_api_versions(kApiVersions.key, 0, 2);
    cluster.set_api_versions(kMetadata.key, 0, broker_count == 2 ? 7 : 9);
    cluster.set_api_versions(kProduce.key, 0, 8);
    cluster.set_api_versions(kInitProducerId.key, 0, 3);
    for (const Api* api : {&kAddPartitionsToTxn, &kAddOffsetsToTxn, &kEndTxn, &kTxnOffsetCommit}) {
      cluster.set_api_versions(api->key, 0, 1);
    }
    if (calls_invalid_corrupt()) cluster.set_api_versions(kProduce.key, 0, 7);
  }
  set_up_obstacle(cluster);
}

void Scenario::set_up_obstacle(mock::Cluster& cluster) const {
  if (obstacle == Obstacle::NotOffered) cluster.set_api_versions(kInitProducerId.key, -1, -1);
  if (obstacle == Obstacle::NotAuthorized) cluster.settings().allows_idempotence = false;
  if (obstacle == Obstacle::OldFormat) cluster.topics().find(topics[0].name)->has_old_format = true;
  for (int left = obstacle == Obstacle::NoIdsYet ? 1000 : 0; left > 0; left--)
    cluster.push_fault(mock::kAllBrokers, kInitProducerId.key, {Code::CoordinatorNotAvailable});
}

void Scenario::set_up(Network& network) const {
  network.latency_min = latency_max / 10;
  network.latency_max = latency_max;
  network.late_requests = late_requests;
}

void Scenario::log_everything() {
  settings.log_level = kLogDebug;
  settings.debug_contexts = UINT32_MAX;
  settings.print_logs = true;
}

std::string Scenario::describe() const {
  constexpr std::array kModes{"plain", "automatic", "idempotent", "classic transactions",
                              "version 2 transactions"};
  constexpr std::array kObstacles{
      "",           ", ids not offered", ", ids not authorized", ", no ids yet", ", an old format",
      ", weak acks"};
  std::string text = kModes.at(static_cast<size_t>(mode));
  text += kObstacles.at(static_cast<size_t>(obstacle));
  if (forgiving) text += ", only retriable faults";
  if (late_requests) text += ", late requests";
  if (deadly) text += ", fatal faults";
  if (epochs_run_out) text += ", epochs run out";
  if (old_brokers) text += ", old brokers";
  if (memory_fails) text += ", allocations fail";
  if (pauses) text += ", pauses";
  return text;
}

}  // namespace shim::sim
