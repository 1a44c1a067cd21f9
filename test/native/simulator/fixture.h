#pragma once

#include <gtest/gtest.h>

#include "simulator/world.h"
#include "support/settings.h"
#include "support/transaction_call.h"

namespace shim::sim {

// For directed tests: three brokers 1 ms away, and a topic "t" whose partition N is led by broker
// N + 1. Change the settings, then `start`. Every test ends with the ledger's check.
class Simulated : public testing::Test {
 protected:
  void start(int32_t partition_count = 1) {
    world_.emplace(settings_, 3);
    cluster().topics().create("t", partition_count);
    topic_ = &producer().open_topic("t", topic_settings_);
    ledger().on_notice = [this](const Notice& notice) { notices_.push_back(notice); };
    network().on_request = [this](const RequestHeader& header, Reader body) {
      if (header.api != &kProduce) return;
      ProduceRequest request;
      body(request);
      for (const auto& topic : request.topics) {
        for (const PartitionRecords& records : topic.partitions) {
          sent_.push_back(parse_batch_header(records.batch).value());
        }
      }
    };
  }

  void TearDown() override {
    if (!world_ || !checked_) return;
    ASSERT_TRUE(world_->settle());
    const bool is_numbered = settings_.idempotence != Idempotence::Off;
    ledger().check(world_->logs(), {is_numbered && !may_repeat_, is_numbered});
    EXPECT_EQ(producer().context().handles.queued().messages, 0);
  }

  Producer& producer() { return world_->call(); }
  mock::Cluster& cluster() { return world_->cluster; }
  Network& network() { return world_->network; }
  Ledger& ledger() { return world_->ledger; }
  const Failure& fatal() { return world_->producer.context().fatal; }

  Code try_produce(const Ledger::Draft& draft = {0}) {
    return ledger().produce(world_->producer, *topic_, draft);
  }

  void produce(int count = 1, const Ledger::Draft& draft = {0}) {
    for (; count > 0; count--) ASSERT_EQ(try_produce(draft), Code::NoError);
  }

  // Whether every message so far has been delivered.
  bool flush() { return world_->settle() && ledger().all_delivered(); }

  // Produces one message and waits for its report.
  Ledger::Entry deliver(const Ledger::Draft& draft = {0}) {
    produce(1, draft);
    EXPECT_TRUE(world_->settle());
    return ledger().entries().back();
  }

  void fault(const Api& api, mock::Fault fault) {
    cluster().push_fault(mock::kAllBrokers, api.key, fault);
  }

  // No call of a user's does just this.
  void refresh_metadata() { const_cast<Metadata&>(producer().metadata()).refresh_all(); }

  // With a timeout of zero.
  TransactionCalls::Answer try_call(TransactionCall call, TxnOffsetCommitRequest offsets = {}) {
    return samples::try_call(producer(), call, std::move(offsets));
  }

  TransactionResult await(TransactionCall call) {
    TransactionCalls::Answer answer;
    world_->run_until([&] { return (answer = try_call(call)).has_value(); });
    return answer.value();
  }

  int64_t requests(const Api& api) { return cluster().request_count(mock::kAllBrokers, api.key); }

  bool was_told(std::string_view words) const {
    return std::ranges::any_of(
        notices_, [&](const Notice& one) { return one.text.find(words) != std::string::npos; });
  }

  Settings settings_ = samples::default_settings();
  TopicSettings topic_settings_ = samples::default_topic_settings();
  std::vector<BatchHeader> sent_;
  std::vector<Notice> notices_;
  bool checked_ = true;
  bool may_repeat_ = false;
  std::optional<World> world_;
  Topic* topic_ = nullptr;
};

}  // namespace shim::sim
