// Creating, growing and deleting topics, and producing to them afterwards.
#include "simulator/fixture.h"
#include "support/edit_replies.h"

namespace shim::sim {
namespace {

using enum Code;

class Administration : public Simulated {
 protected:
  using Codes = std::vector<Code>;
  static constexpr Micros kTimeout = 30 * kSecond;

  Administration() {
    settings_.idempotence = Idempotence::On;
    settings_.auto_create_topics = false;
    settings_.topic_propagation_max = 0;
  }

  static CreateTopicsRequest creating(const std::string& name, int32_t partition_count = 1) {
    return {{{name, partition_count, 1}}, 1000};
  }

  TopicAdmin::Id ask(TopicAdmin::Request request, Micros timeout = kTimeout) {
    return producer().admin().start(kOwner, std::move(request), timeout);
  }

  // Results are looked for only when the handles are woken, as JavaScript does.
  TopicAdmin::Result next_result() {
    world_->on_wake = [this] {
      for (auto& result : producer().admin().take_results(kOwner)) results_.push_back(result);
    };
    if (!world_->run_until([this] { return !results_.empty(); })) return {0, {Unknown}};
    TopicAdmin::Result result = results_.front();
    results_.pop_front();
    return result;
  }

  // The request's error, or else each topic's.
  Codes next_codes() {
    const TopicAdmin::Result result = next_result();
    Codes codes;
    if (result.failure) codes.push_back(result.failure.code);
    for (const TopicOutcome& topic : result.topics) codes.push_back(topic.error);
    return codes;
  }

  Codes run(TopicAdmin::Request request, Micros timeout = kTimeout) {
    ask(std::move(request), timeout);
    return next_codes();
  }

  // For this long, every broker describes the topics as they are now.
  void lag(Micros span) {
    cluster().set_stale(mock::kAllBrokers, true);
    world_->timeline.after(span, [this] { cluster().set_stale(mock::kAllBrokers, false); });
  }

  // Opens a topic, and waits to be told that there is none.
  void open_missing(const std::string& name) {
    topic_ = &producer().open_topic(name, topic_settings_);
    world_->run_for(5 * kSecond);
    ASSERT_EQ(try_produce(), LocalUnknownTopic);
  }

  bool exists(const std::string& name) { return cluster().topics().find(name) != nullptr; }

  const Codes kDone{NoError};
  std::deque<TopicAdmin::Result> results_;
};

TEST_F(Administration, AControllerThatHasMovedIsFollowed) {
  start();
  deliver();
  for (const int32_t id : {3, 2}) {
    world_->run_for(5 * kSecond);  // Past the backoff of metadata requests.
    cluster().set_controller(id);
    EXPECT_EQ(run(creating("n" + std::to_string(id))), kDone);
  }
  EXPECT_EQ(requests(kCreateTopics), 4);
}

TEST_F(Administration, ARequestWaitsOutAnElectionWithoutSpinning) {
  start();
  deliver();
  network().set_up(1, false);
  cluster().set_controller(-1);
  world_->timeline.after(10 * kSecond, [this] { cluster().set_controller(2); });
  EXPECT_EQ(run(creating("n")), kDone);
  EXPECT_LT(requests(kMetadata), 50);
}

TEST_F(Administration, AFrozenControllerIsLeftOnceTheClusterHasDroppedIt) {
  start();
  deliver();
  network().freeze(1, 10 * kTimeout);
  cluster().remove_broker(1);
  producer().add_bootstrap(Network::address_of(2));
  EXPECT_EQ(run(creating("n")), kDone);
}

TEST_F(Administration, ARetryIsNotOvertakenByALaterRequest) {
  start();
  fault(kDeleteTopics, {NotController});
  const std::array ids{ask(creating("n")), ask(DeleteTopicsRequest{{{"n"}}}), ask(creating("n"))};
  for (const TopicAdmin::Id id : ids) {
    const TopicAdmin::Result result = next_result();
    EXPECT_EQ(result.id, id);
    EXPECT_EQ(result.topics.at(0).error, NoError);
  }
  EXPECT_TRUE(exists("n"));
}

TEST_F(Administration, OnlyTheTopicsOverAQuotaAreAskedForAgainAfterItsPause) {
  start();
  std::vector<size_t> sizes;
  edit_replies<CreateTopicsRequest>(network(), [&](CreateTopicsRequest::Response& reply) {
    sizes.push_back(reply.topics.size());
    if (sizes.size() > 1) return;
    cluster().topics().remove("a");
    reply.topics[0].error = ThrottlingQuotaExceeded;
    reply.throttle_ms = 5000;
  });
  const Instant began = world_->now();
  EXPECT_EQ(run(CreateTopicsRequest{{{"a"}, {"t"}}}), (Codes{NoError, TopicAlreadyExists}));
  EXPECT_EQ(sizes, (std::vector<size_t>{2, 1}));
  EXPECT_GE(world_->now() - began, 5 * kSecond);
  network().on_reply = nullptr;
}

TEST_F(Administration, AQuotaThatMutesItsConnectionHoldsUpNoMessage) {
  topic_settings_.message_timeout = 5 * kSecond;
  start();
  deliver();
  cluster().set_admin_throttle(17'000);
  EXPECT_EQ(run(creating("a")), kDone);
  const Instant began = world_->now();
  ask(creating("b"));
  EXPECT_TRUE(deliver().delivered());
  EXPECT_LT(world_->now() - began, kSecond);
  EXPECT_EQ(next_codes(), kDone);
  EXPECT_GT(world_->now() - began, 16 * kSecond);
}

TEST_F(Administration, NorDoesASlowController) {
  start();
  deliver();
  fault(kCreateTopics, {.delay_ms = 20'000});
  ask(creating("n"));
  world_->run_for(kSecond);
  const Instant began = world_->now();
  EXPECT_TRUE(deliver().delivered());
  EXPECT_LT(world_->now() - began, kSecond);
  EXPECT_EQ(next_codes(), kDone);
}

TEST_F(Administration, ItsConnectionIsMadeAgainAfterTheBrokerRestarts) {
  start();
  EXPECT_EQ(run(creating("a")), kDone);
  network().set_up(1, false);
  world_->timeline.after(3 * kSecond, [this] { network().set_up(1, true); });
  EXPECT_EQ(run(creating("b")), kDone);
}

TEST_F(Administration, AReplyMayBeInAnyOrderAndNameAnyTopics) {
  start();
  edit_replies<CreateTopicsRequest>(network(), [](CreateTopicsRequest::Response& reply) {
    reply.topics[1].name = "stranger";
    std::ranges::reverse(reply.topics);
  });
  EXPECT_EQ(run(CreateTopicsRequest{{{"a"}, {"b"}, {"t"}}}),
            (Codes{NoError, LocalBadMsg, TopicAlreadyExists}));
}

TEST_F(Administration, ATimeoutComesOnTimeAndSaysWhetherTheRequestLeft) {
  start();
  deliver();
  fault(kCreateTopics, {.delay_ms = 20'000});
  const Instant began = world_->now();
  ask(creating("sent"), 3 * kSecond);
  ask(creating("unsent"), 2 * kSecond);
  EXPECT_NE(next_result().failure.text.find("was not carried out"), std::string::npos);
  EXPECT_NE(next_result().failure.text.find("may have been"), std::string::npos);
  EXPECT_EQ(world_->now() - began, 3 * kSecond);
  world_->run_for(kTimeout);
  EXPECT_FALSE(exists("unsent"));
  EXPECT_TRUE(results_.empty());
}

TEST_F(Administration, ABrokerMayTakeLongerThanTheSocketTimeoutIfItWasGivenLonger) {
  settings_.socket_timeout = 2 * kSecond;
  start();
  fault(kCreateTopics, {.delay_ms = 8000});
  EXPECT_EQ(run(CreateTopicsRequest{{{"n"}}, 10'000}), kDone);
}

TEST_F(Administration, AClosedHandlesRequestIsNotSent) {
  start();
  const HandleId handle = world_->open_handle();
  producer().admin().start(handle, creating("n"), kTimeout);
  producer().close_handle(handle);
  EXPECT_EQ(run(creating("n")), kDone);
}

TEST_F(Administration, AProducerThatHasBrokenDownStillGivesAResult) {
  start();
  ask(creating("n"));
  producer().handle_out_of_memory();
  EXPECT_EQ(next_codes(), Codes{LocalTimedOut});
}

TEST_F(Administration, ATopicThatWasUnknownWorksAtOnceThoughBrokersLag) {
  start();
  open_missing("n");
  lag(2 * kSecond);
  EXPECT_EQ(run(creating("n", 2)), kDone);
  EXPECT_TRUE(deliver({1}).delivered());
}

TEST_F(Administration, SoDoesOneThatAnotherClientCreatedFirst) {
  start();
  open_missing("n");
  lag(2 * kSecond);
  cluster().topics().create("n", 1);
  EXPECT_EQ(run(creating("n")), Codes{TopicAlreadyExists});
  EXPECT_TRUE(deliver().delivered());
}

TEST_F(Administration, SoDoesOneThatIsOpenedAfterwards) {
  start();
  EXPECT_EQ(run(creating("n")), kDone);
  lag(2 * kSecond);
  EXPECT_EQ(run(CreatePartitionsRequest{{{"n", 3}}}), kDone);
  topic_ = &producer().open_topic("n", topic_settings_);
  EXPECT_TRUE(deliver({2}).delivered());
}

TEST_F(Administration, AnAddedPartitionWorksAtOnceThoughBrokersLag) {
  start();
  deliver();
  lag(2 * kSecond);
  EXPECT_EQ(run(CreatePartitionsRequest{{{"t", 3}}}), kDone);
  EXPECT_TRUE(deliver({2}).delivered());
}

TEST_F(Administration, ATopicThatIsMadeAgainIsSeenAsNewWithOrWithoutIds) {
  for (const int16_t metadata_version : {int16_t{7}, kMetadata.version_max}) {
    start(3);
    cluster().set_api_versions(kMetadata.key, 0, metadata_version);
    world_->run_for(kSecond);
    lag(2 * kSecond);
    EXPECT_EQ(run(DeleteTopicsRequest{{{"t"}}}), kDone);
    EXPECT_EQ(run(creating("t", 2)), kDone);
    EXPECT_EQ(topic_->partition_count, 2);
    EXPECT_TRUE(deliver({1}).delivered());
  }
}

TEST_F(Administration, ATopicThatNeverAppearsHoldsUpItsResultOnlyForAWhile) {
  start();
  open_missing("n");
  lag(10 * kTimeout);
  const Instant began = world_->now();
  EXPECT_EQ(run(creating("n")), kDone);
  EXPECT_LT(world_->now() - began, Expectation::kLifetime + kSecond);
}

TEST_F(Administration, ADeletedTopicIsNotCreatedAgainByAsking) {
  settings_.auto_create_topics = true;
  start();
  world_->run_for(kSecond);
  EXPECT_EQ(run(DeleteTopicsRequest{{{"t"}}}), kDone);
  world_->run_for(kSecond);
  EXPECT_FALSE(exists("t"));
}

}  // namespace
}  // namespace shim::sim
