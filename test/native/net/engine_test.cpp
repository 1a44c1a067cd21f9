// The producer with its real threads and sockets, against the mock cluster on loopback.
#include "net/engine.h"

#include <gtest/gtest.h>

#include <future>
#include <semaphore>

#include "mock/listener.h"
#include "simulator/ledger.h"
#include "support/settings.h"
#include "support/transaction_call.h"

namespace shim {
namespace {

using namespace std::chrono_literals;
using enum Code;

class ThreadedEngine : public testing::Test {
 protected:
  static constexpr int32_t kPartitions = 6;
  static constexpr size_t kHandlesMax = 4;

  ThreadedEngine() {
    settings_.retry_backoff = settings_.metadata_backoff =
        settings_.reconnect_backoff = {kMillisecond, 20 * kMillisecond};
    listener_.with_cluster(
        [](mock::Cluster& cluster) { cluster.topics().create("t", kPartitions); });
  }

  void start(Resolver::Lookup lookup = Resolver::system_lookup, const char* host = "127.0.0.1") {
    engine_.emplace(settings_,
                    NetSettings{.receive_bytes_max = receive_bytes_max_, .no_delay = true},
                    std::move(lookup));
    const Engine::Access producer(*engine_);
    for (auto& wake : wakes_) {
      ledger_.connect(*producer,
                      producer->open_handle(UINT32_MAX, [&wake] { wake.release(); }).value());
    }
    ledger_.on_notice = [this](const Notice& notice) { told_ += notice.text + "\n"; };
    producer->add_bootstrap({host, static_cast<uint16_t>(listener_.port(1))});
    topic_ = &producer->open_topic("t", topic_settings_);
  }

  // Serves the handle each time that it is woken. `done` runs under the producer's lock.
  template <class Done>
  void serve_until(HandleId handle, Done done) {
    do {
      const Engine::Access producer(*engine_);
      ledger_.serve(*producer, handle);
      if (done(*producer)) return;
    } while (wakes_.at(handle).try_acquire_for(120s));
    FAIL() << "The handle was never woken";
  }

  void produce(HandleId handle, int count) {
    for (int i = 0; i < count; i++) {
      serve_until(handle, [&](Producer& producer) {
        const sim::Ledger::Draft draft{i % kPartitions, 300, handle};
        return ledger_.produce(producer, *topic_, draft) != LocalQueueFull;
      });
    }
  }

  void flush(HandleId handle) {
    serve_until(handle, [handle](Producer& producer) {
      return producer.handle_state(handle).unsettled.messages == 0;
    });
  }

  // Runs `work` for each handle on a thread of its own, and `meanwhile` here until they are done.
  template <class Work, class Meanwhile>
  void on_every_handle(Work work, Meanwhile meanwhile) {
    std::vector<std::future<void>> workers;
    for (HandleId handle = 0; handle < kHandlesMax; handle++) {
      workers.push_back(std::async(std::launch::async, work, handle));
    }
    for (auto& worker : workers) {
      while (worker.wait_for(2ms) != std::future_status::ready) meanwhile();
      worker.get();
    }
  }

  void stop_and_check() {
    engine_->stop();
    listener_.stop();
    const Engine::Access producer(*engine_);
    producer->shut_down(false);
    for (HandleId handle = 0; handle < kHandlesMax; handle++) ledger_.serve(*producer, handle);
    EXPECT_EQ(producer->context().handles.queued().bytes, 0);
    listener_.with_cluster([this](mock::Cluster& cluster) { logs_ = sim::logs_of(cluster); });
    ledger_.check(logs_, {true, true});
  }

  Settings settings_ = samples::idempotent_settings();
  TopicSettings topic_settings_ = samples::default_topic_settings();
  size_t receive_bytes_max_ = 1'000'000;
  mock::Listener listener_{{.broker_count = 3}};
  struct Wake : std::counting_semaphore<> {
    Wake() : counting_semaphore(0) {}
  };
  std::array<Wake, kHandlesMax> wakes_;
  sim::Ledger ledger_;
  std::vector<sim::Log> logs_;
  std::string told_;
  std::optional<Engine> engine_;
  Topic* topic_ = nullptr;
};

TEST_F(ThreadedEngine, ThreadsShareAFullQueueWhileBrokersFail) {
  settings_.queue_messages_max = 200;
  topic_settings_.codec = Codec::Gzip;
  start();
  on_every_handle(
      [this](HandleId handle) {
        produce(handle, 1000);
        flush(handle);
      },
      [this, round = 0]() mutable {
        if (++round > 60) return;
        const int32_t broker = round % 3 + 1;
        listener_.with_cluster([&](mock::Cluster& cluster) {
          cluster.topics().set_leader("t", round % kPartitions, round / 7 % 3 + 1);
          if (round % 4 == 0) cluster.push_fault(broker, kProduce.key, {LocalTransport, 0, true});
        });
        if (round % 10 != 0) return;
        listener_.set_up(broker, false);
        listener_.set_up(broker, true);
      });
  stop_and_check();
  EXPECT_EQ(ledger_.size(), 4000U);
  EXPECT_TRUE(ledger_.all_delivered());
}

TEST_F(ThreadedEngine, PurgingRacesWithCompressionAndWrites) {
  settings_.linger = 0;
  topic_settings_.codec = Codec::Gzip;
  start();
  produce(kOwner, kPartitions);
  flush(kOwner);
  on_every_handle([this](HandleId handle) { produce(handle, 1000); },
                  [this] { Engine::Access(*engine_)->purge(true, true); });
  stop_and_check();
  EXPECT_EQ(ledger_.size(), 4000U + kPartitions);
}

TEST_F(ThreadedEngine, StopsUnderLoadFromSeveralThreads) {
  start();
  produce(kOwner, kPartitions);
  flush(kOwner);
  on_every_handle(
      [this](HandleId handle) {
        produce(handle, 300);
        engine_->stop();
        produce(handle, 10);
      },
      [] {});
  stop_and_check();
  EXPECT_EQ(ledger_.entries().back().error, LocalDestroy);
}

TEST_F(ThreadedEngine, LooksANameUpAgainForEachAttempt) {
  const auto lookups = std::make_shared<std::atomic<int>>(0);
  const int32_t old_port = listener_.port(3);
  listener_.set_up(3, false);
  start(
      [lookups, old_port](Connect target, int family) {
        // At first the name leads to a broker that has stopped.
        if (++*lookups < 3) target.port = static_cast<uint16_t>(old_port);
        target.host = "127.0.0.1";
        return Resolver::system_lookup(target, family);
      },
      "broker.invalid");
  produce(kOwner, 1);
  flush(kOwner);
  EXPECT_GE(*lookups, 3);
  stop_and_check();
}

TEST_F(ThreadedEngine, TakesEachLeasedMessageOnceWhileOthersEndTheLease) {
  constexpr int kMessages = 20'000;
  std::atomic<int> leased = 0;
  settings_.ring.burst_messages = 1;
  start();
  serve_until(kOwner, [this](Producer& producer) {
    producer.handle_state(kOwner).alarm.set(monotonic_now() + kMillisecond);
    return topic_->partition_count > 0;
  });
  std::array<std::atomic<int32_t>, kHandlesMax> announced{};
  for (HandleId handle = 0; handle < kHandlesMax; handle++) {
    const Engine::Access producer(*engine_);
    HandleState& state = producer->handle_state(handle);
    state.notice_kinds = 0;
    state.wake = [&inbox = state.inbox, &count = announced.at(handle)] { inbox.announce(count); };
  }
  const auto send = [&](HandleId handle) {
    samples::RingWriter& ring = ledger_.ring(handle);
    Inbox& inbox = Engine::Access(*engine_)->handle_state(handle).inbox;
    for (int32_t number = 0; number < kMessages; number++) {
      // As a poll does, without the producer's lock.
      for (const Report& report : inbox.take_reports(number % 100 == 0 ? 10 : 0, SIZE_MAX))
        inbox.leave_served(report.load);
      const auto* value = reinterpret_cast<const uint8_t*>(&number);
      const Ticket ticket{.flags = Ticket::kReportFailure | Ticket::kReportSuccess};
      if (ring.write(*topic_,
                     {{.value = {value, sizeof(number)}}, handle, 1, monotonic_now(), ticket})) {
        leased++;
      } else {
        ASSERT_EQ(ring.submit(*Engine::Access(*engine_)), NoError);
      }
    }
  };
  on_every_handle(send, [] {});
  while (Engine::Access(*engine_)->context().handles.unsettled().messages > 0)
    std::this_thread::sleep_for(1ms);
  engine_->stop();
  EXPECT_GT(leased, 0);
  listener_.with_cluster([&](mock::Cluster& cluster) {
    for (int32_t partition = 0; partition < static_cast<int32_t>(kHandlesMax); partition++) {
      const auto log = cluster.topics().records("t", partition);
      ASSERT_EQ(log.size(), kMessages);
      for (int32_t number = 0; const auto& record : log) {
        ASSERT_EQ(record.value,
                  std::string(reinterpret_cast<const char*>(&number), sizeof(number)));
        number++;
      }
    }
  });
}

TEST_F(ThreadedEngine, DoesNotWaitForANameLookup) {
  const auto gates = std::make_shared<std::array<std::promise<void>, 2>>();
  auto& [entered, released] = *gates;
  start(
      [gates](const Connect& /*target*/, int /*family*/) {
        (*gates)[0].set_value();
        (*gates)[1].get_future().wait();
        return Resolution{.error = "too late"};
      },
      "broker.invalid");
  produce(kOwner, 1);
  entered.get_future().wait();
  stop_and_check();
  engine_.reset();
  released.set_value();
  EXPECT_EQ(ledger_[0].persisted, Persisted::No);
}

TEST_F(ThreadedEngine, AnOversizedReplyDropsTheConnectionAndSaysWhy) {
  receive_bytes_max_ = 20;
  start();
  serve_until(kOwner, [this](Producer& /*producer*/) { return !told_.empty(); });
  stop_and_check();
  EXPECT_NE(told_.find("receive.message.max.bytes"), std::string::npos) << told_;
}

TEST_F(ThreadedEngine, CommitsAndAbortsWhatSeveralThreadsProduced) {
  settings_.transactional_id = "txn";
  start();
  const auto call = [this](auto step) {
    serve_until(kOwner, [step](Producer& producer) {
      const TransactionCalls::Answer answer = samples::try_call(producer, step);
      EXPECT_FALSE(answer && answer->failure) << answer->failure.text;
      return answer.has_value();
    });
  };
  call(TransactionCall::Init);
  for (const auto end : {TransactionCall::Abort, TransactionCall::Commit}) {
    call(TransactionCall::Begin);
    on_every_handle([this](HandleId handle) { produce(handle, 100); }, [] {});
    call(end);
  }
  stop_and_check();
  std::vector<bool> expected(400, false);
  expected.resize(800, true);
  EXPECT_EQ(ledger_.committed(logs_), expected);
}

}  // namespace
}  // namespace shim
