// Logins that wait for a KDC. The mechanism, the KDC and the brokers' side of SASL are stand-ins.
#include "simulator/fixture.h"

namespace shim::sim {
namespace {

struct FakeRealm {
  Micros ticket_life = 1000 * kSecond;
  std::string problem;          // Of renewals.
  std::string service_problem;  // Of logins.
  std::string principal = "alice";
  Instant expires_at = 0;
  std::vector<Instant> renewals;
  std::function<Instant()> now;
};

class FakeExchange final : public SaslExchange {
 public:
  explicit FakeExchange(FakeRealm& realm) : realm_(realm) {}

  KdcAnswer fetch_service_ticket(const std::string& host) override {
    ticket_ = "for " + host;
    return {realm_.service_problem};
  }
  std::string first_message() override { return ticket_; }
  Step answer(std::string_view /*challenge*/) override { return {Step::Kind::Done, ""}; }
  std::string refusal_advice() const override { return "; some advice"; }

 private:
  FakeRealm& realm_;
  std::string ticket_;
};

class FakeGssapi final : public SaslMechanism {
 public:
  explicit FakeGssapi(FakeRealm& realm) : realm_(realm) {}

  std::string name() const override { return "GSSAPI"; }
  bool uses_tickets() const override { return true; }
  KdcAnswer renew_ticket() override {
    const Instant now = realm_.renewals.emplace_back(realm_.now());
    if (realm_.problem.empty()) realm_.expires_at = now + realm_.ticket_life;
    return {realm_.problem, realm_.principal, std::max<Micros>(realm_.expires_at - now, 0)};
  }
  std::unique_ptr<SaslExchange> begin(const Login& /*login*/) override {
    return std::make_unique<FakeExchange>(realm_);
  }

 private:
  FakeRealm& realm_;
};

class Kerberos : public Simulated {
 protected:
  void start_with_realm() {
    realm_.now = [this] { return world_->now(); };
    settings_.sasl = std::make_shared<FakeGssapi>(realm_);
    settings_.relogin_pause = 60 * kSecond;
    start(3);
    for (const Api* api : {&kSaslHandshake, &kSaslAuthenticate})
      cluster().set_api_versions(api->key, api->version_min, api->version_max);
    network().stand_in = [this](const RequestHeader& header, Reader body, Buffer& reply) {
      if (header.api == &kSaslHandshake) {
        SaslHandshakeResponse response;
        begin_response(reply, header)(response);
      } else if (header.api == &kSaslAuthenticate) {
        SaslAuthenticateRequest request;
        body(request);
        EXPECT_EQ(std::string(request.token.begin(), request.token.end()), "for 127.0.0.1");
        logins_++;
        SaslAuthenticateResponse response{verdict_, "Refused", {}, session_ms_};
        begin_response(reply, header)(response);
      }
    };
    producer().credentials().start_refreshing();
  }

  int64_t errors() const {
    return std::ranges::count_if(notices_, [](const Notice& one) {
      return one.kind == Notice::Kind::Error &&
             one.text.find("brokers are down") == std::string::npos;
    });
  }

  static constexpr Micros kDead = 1'000'000 * kSecond;

  FakeRealm realm_;
  Code verdict_ = Code::NoError;
  int64_t session_ms_ = 0;
  int64_t logins_ = 0;
};

TEST_F(Kerberos, RenewsEachTicketAtFourFifthsOfItsLife) {
  start_with_realm();
  world_->run_for(2500 * kSecond);
  ASSERT_EQ(realm_.renewals.size(), 4U);
  EXPECT_EQ((realm_.renewals[3] - realm_.renewals[2]) / kSecond, 800);
  produce();
  EXPECT_TRUE(flush());
  EXPECT_EQ(errors(), 0);
}

TEST_F(Kerberos, ConnectsOnlyWithATicketAndBacksOffMeanwhile) {
  realm_.problem = "no such key";
  start_with_realm();
  produce();
  world_->run_for(100 * kSecond);
  EXPECT_EQ(network().connections_tried(), 0);
  EXPECT_LT(realm_.renewals.size(), 20U);
  EXPECT_TRUE(was_told("Failed to acquire a Kerberos ticket: no such key"));
  EXPECT_NE(producer().timeout_causes().of_transactional_call().find("no such key"),
            std::string::npos);
  realm_.problem = "";
  EXPECT_TRUE(flush());
}

TEST_F(Kerberos, AFailedRenewalIsNoErrorWhileTheTicketLasts) {
  start_with_realm();
  world_->run_for(kSecond);
  realm_.problem = "down";
  world_->run_for(990 * kSecond);
  produce();
  EXPECT_TRUE(flush());
  realm_.problem = "";
  world_->run_for(100 * kSecond);
  EXPECT_LT(realm_.renewals.back() - realm_.renewals.front(), realm_.ticket_life);
  EXPECT_LT(realm_.renewals.size(), 12U);
  EXPECT_EQ(errors(), 0);
}

TEST_F(Kerberos, AnAnswerToARenewalCountsHoweverLate) {
  start_with_realm();
  network().kdc_latency = 45 * kSecond;
  world_->run_for(40 * kSecond);
  EXPECT_TRUE(was_told("the KDC has not answered within 30000 ms"));
  network().kdc_latency = kMillisecond;
  produce();
  EXPECT_TRUE(flush());
  EXPECT_EQ(realm_.renewals.size(), 1U);
}

TEST_F(Kerberos, ADeadKdcHoldsUpOnlyTheBrokerThatNeedsALogin) {
  start_with_realm();
  EXPECT_EQ(deliver({0}).error, Code::NoError);
  network().kdc_latency = kDead;
  produce(1, {1});
  world_->run_for(kSecond);
  const size_t unreported = ledger().unreported();
  produce(5, {0});
  EXPECT_TRUE(world_->run_until([&] { return ledger().unreported() == unreported; }, kSecond));
  world_->run_for(31 * kSecond);
  EXPECT_EQ(ledger().unreported(), 1);
  EXPECT_TRUE(was_told("ms; the Kerberos KDC has not answered"));
  network().kdc_latency = kMillisecond;
  EXPECT_TRUE(flush());
}

TEST_F(Kerberos, AnAnswerForAnEarlierConnectionIsIgnored) {
  start_with_realm();
  world_->run_until([&] { return !realm_.renewals.empty(); });
  network().kdc_latency = 40 * kSecond;
  produce();
  world_->run_for(200 * kSecond);
  EXPECT_EQ(logins_, 0);
  network().kdc_latency = kMillisecond;
  EXPECT_TRUE(flush());
}

TEST_F(Kerberos, ReauthenticationGivesUpOnADeadKdcAndLosesNothing) {
  session_ms_ = 10'000;
  settings_.retries_max = 0;
  start_with_realm();
  deliver();
  network().kdc_latency = kDead;
  for (int i = 0; i < 450; i++) {
    produce();
    world_->run_for(100 * kMillisecond);
  }
  EXPECT_TRUE(was_told("Re-authentication timed out; the Kerberos KDC has not answered"));
  network().kdc_latency = kMillisecond;
  EXPECT_TRUE(flush());
}

TEST_F(Kerberos, AnotherPrincipalTakesANewConnection) {
  session_ms_ = 100'000;
  start_with_realm();
  deliver();
  const int64_t connections = network().connections_tried();
  world_->run_for(700 * kSecond);
  EXPECT_EQ(network().connections_tried(), connections);
  realm_.principal = "bob";
  world_->run_for(200 * kSecond);
  EXPECT_EQ(deliver().error, Code::NoError);
  EXPECT_GT(network().connections_tried(), connections);
  EXPECT_EQ(errors(), 0);
}

TEST_F(Kerberos, RefusedLoginsRenewTheTicketOnceInEachPause) {
  verdict_ = Code::SaslAuthenticationFailed;
  start_with_realm();
  produce();
  world_->run_for(170 * kSecond);
  EXPECT_TRUE(was_told("SASL GSSAPI authentication failed: Refused; some advice"));
  EXPECT_EQ(realm_.renewals.size(), 3U);
  verdict_ = Code::NoError;
  EXPECT_TRUE(flush());
}

TEST_F(Kerberos, NothingIsLostOrRepeatedUnderAFickleKdc) {
  settings_ = samples::idempotent_settings();
  topic_settings_.message_timeout = 0;
  session_ms_ = 20'000;
  realm_.ticket_life = 50 * kSecond;
  start_with_realm();
  Dice dice(1);
  for (int i = 0; i < 500; i++) {
    produce(3, {i % 3});
    network().kdc_latency = dice.span(60 * kSecond);
    realm_.problem = dice.between(0, 3) == 0 ? "down" : "";
    realm_.service_problem = dice.between(0, 3) == 0 ? "down" : "";
    if (i % 7 == 0) network().cut(i % 3 + 1);
    world_->run_for(dice.span(20 * kSecond));
  }
  network().kdc_latency = kMillisecond;
  realm_.problem = realm_.service_problem = "";
  EXPECT_TRUE(flush());
  EXPECT_GT(logins_, 20);
}

}  // namespace
}  // namespace shim::sim
