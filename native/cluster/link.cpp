#include "cluster/link.h"

namespace shim {
namespace {

// How long a reply may take, at least, before a link counts as stalled or silent. A broker that has
// lately been slow is given twice the time that it took.
constexpr Micros kStallAfter = kSecond;
constexpr Micros kSilentAfter = 5 * kSecond;

constexpr Micros kReconnectPauseMin = 5 * kMillisecond;

// BrokerRegistration, which only a controller's listener offers.
constexpr int16_t kBrokerRegistrationKey = 62;

std::string in_ms(Micros span) { return std::to_string(span / kMillisecond) + " ms"; }

}  // namespace

std::string Address::text() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return (ipv6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

Link::Link(Context& context, LinkObserver& observer, Address address)
    : context_(context),
      observer_(observer),
      address_(std::move(address)),
      connect_timer_(context.timers, [this] { connect(); }),
      deadline_timer_(context.timers, [this] { check_deadlines(); }),
      throttle_timer_(context.timers, [this] { observer_.link_ready(*this); }) {
  tally.state_since = context_.now;
}

void Link::enter(State state) {
  state_ = state;
  tally.state_since = context_.now;
  post_state();
}

const char* Link::state_name() const {
  switch (state_) {
    case State::Down:
      return tally.connects == 0 ? "INIT" : "DOWN";
    case State::Connecting:
      return "CONNECT";
    case State::Negotiating:
      return "APIVERSION_QUERY";
    case State::Authenticating:
      return "AUTH_REQ";
    case State::Reauthenticating:
      return "REAUTH";
    case State::Up:
      break;
  }
  return "UP";
}

// A broker has one state, which is that of the link for messages.
void Link::post_state() {
  if (!context_.posts_traffic || is_for_admin) return;
  context_.post({Notice::Kind::BrokerState, address_.port, address_.host, state_name(), broker_id});
}

void Link::post_exchange(Notice::Kind kind, const RequestHeader& header, size_t bytes,
                         Micros round_trip, Code failure) {
  if (!context_.posts_traffic) return;
  context_.post({kind,
                 static_cast<int32_t>(failure),
                 name(),
                 "",
                 broker_id,
                 "",
                 {header.api->key, header.version, header.correlation_id, bytes, round_trip}});
}

std::string Link::name() const {
  return address_.text() + "/" + (broker_id < 0 ? "bootstrap" : std::to_string(broker_id)) +
         (is_for_admin ? "/admin" : "");
}

std::pair<RequestCount, RequestCount> Link::open_requests() const {
  RequestCount unwritten;
  RequestCount unanswered;
  size_t written = awaiting_reply_.size();
  for (const OpenRequest& request : unwritten_) {
    unwritten = {unwritten.requests + 1, unwritten.messages + request.messages};
    if (request.expects_reply && written > 0) written--;
  }
  for (size_t i = 0; i < written; i++)
    unanswered = {unanswered.requests + 1, unanswered.messages + awaiting_reply_[i].messages};
  return {unwritten, unanswered};
}

std::string Link::wait_reason() const {
  if (last_failure_) return name() + ": " + last_failure_.text;
  if (!certificates_.empty()) return name() + ": Its certificate awaits the verify callback";
  if (authenticator_.awaits_kdc()) return name() + ": The Kerberos KDC has not answered";
  if (state_ == State::Down) return "";
  if (!established()) return name() + ": Still connecting";
  if (context_.now < throttled_until_) return name() + ": The broker is throttling this producer";
  return requests_open() > 0 ? name() + ": No reply yet" : "";
}

bool Link::has_room() const {
  return is_up() && context_.now >= throttled_until_ &&
         awaiting_reply_.size() < context_.settings.requests_in_flight_max &&
         unwritten_.size() < context_.settings.unwritten_requests_max;
}

Micros Link::last_wait_for(const Api& api) const {
  const auto last = last_waits_.find(api.key);
  return last == last_waits_.end() ? 0 : last->second;
}

// Doubling the last wait lets a slow broker's replies arrive in time after a timeout.
Micros Link::reply_timeout_for(const Api& api, Micros lifetime) const {
  return std::min(context_.settings.socket_timeout,
                  std::max({lifetime / 3 * 2, kStallAfter, 2 * last_wait_for(api)}));
}

std::optional<int16_t> Link::version_for(const Api& api, int16_t version_max) const {
  const auto theirs = versions_.find(api.key);
  if (theirs == versions_.end()) return std::nullopt;
  const int16_t version = std::min({api.version_max, version_max, theirs->second.version_max});
  if (version < std::max(api.version_min, theirs->second.version_min)) return std::nullopt;
  return version;
}

void Link::demand() {
  if (state_ == State::Down && !retired_)
    connect_timer_.set(std::max(context_.now, next_attempt_at_));
}

void Link::move_to(Address address) {
  if (!std::exchange(retired_, false) && address == address_) return;
  address_ = std::move(address);
  attempts_ = 0;
  next_attempt_at_ = 0;
  close({});
  observer_.link_ready(*this);
}

void Link::retire() {
  retired_ = true;
  connect_timer_.cancel();
  close({});
}

void Link::connect() {
  if (!context_.credentials.ready_or_wake(connect_timer_)) return;
  enter(State::Connecting);
  tally.connects++;
  attempt_at_ = context_.now;
  const Micros pause = context_.settings.reconnect_backoff.after(++attempts_, context_.random);
  next_attempt_at_ = context_.now + std::max(pause, kReconnectPauseMin);
  connection_ = observer_.link_connecting(*this);
  context_.debug(Debug::Broker, "CONNECT", [&] { return name() + ": Connecting"; });
  context_.commands.emplace_back(
      Connect{connection_, address_.host, address_.port, static_cast<size_t>(attempts_ - 1)});
  watch();
}

void Link::close(const Failure& why) {
  if (state_ == State::Down) return;
  context_.commands.emplace_back(Disconnect{connection_});
  context_.debug(Debug::Broker, "DOWN",
                 [&] { return name() + ": Closed" + (why.text.empty() ? "" : ": " + why.text); });
  if (state_ != State::Connecting) tally.disconnects++;
  if (why.code == Code::LocalBadMsg) tally.bad_replies++;
  enter(State::Down);
  failing_ = static_cast<bool>(why);
  if (why) last_failure_ = why;
  lateness_ = Lateness::None;
  sent_without_reply_ = false;
  throttled_until_ = 0;
  deadline_timer_.cancel();
  throttle_timer_.cancel();
  certificates_.clear();
  authenticator_.reset();
  const Code failure = why.code == Code::LocalTimedOut ? why.code : Code::LocalTransport;
  auto abandoned = std::exchange(awaiting_reply_, {});
  for (const OpenRequest& request : abandoned)
    post_exchange(Notice::Kind::ResponseReceived, request.header, 0, -1, failure);
  for (OpenRequest& request : std::exchange(unwritten_, {})) {
    if (request.on_reply) abandoned.push_back(std::move(request));
  }
  tally.requests_lost += std::ssize(abandoned);
  for (const OpenRequest& request : abandoned) request.on_reply(failure, nullptr);
  observer_.link_closed(*this, connection_, why);
}

void Link::throttle(int32_t throttle_ms) {
  throttle_ms = std::max(throttle_ms, 0);
  if (context_.measures()) tally.throttle_ms.add(throttle_ms);
  // The first zero after a throttle is posted too, to say that the throttling is over.
  if (throttle_ms > 0 || throttle_ms_ > 0) {
    context_.post({Notice::Kind::Throttle, throttle_ms, address_.text(), "", broker_id});
  }
  throttle_ms_ = throttle_ms;
  // Before Produce version 6 the broker has done the waiting itself, by replying late.
  if (throttle_ms == 0 || version_for(kProduce).value_or(0) < 6) return;
  throttled_until_ = std::max(throttled_until_, context_.now + throttle_ms * kMillisecond);
  throttle_timer_.set(throttled_until_);
}

RequestHeader Link::next_header(const Api& api, int16_t version) {
  correlation_id_ = advance_sequence(correlation_id_, 1);
  return {&api, version, correlation_id_, context_.settings.client_id};
}

void Link::send(Frame frame, Request request) {
  end_frame(frame.head, frame.batch_bytes());
  context_.debug(Debug::Protocol, "SEND", [&] {
    return name() + ": Sending " + request.header.api->name + " v" +
           std::to_string(request.header.version) + ", " + std::to_string(frame.size()) +
           " bytes, correlation id " + std::to_string(request.header.correlation_id);
  });
  tally.requests[request.header.api->key]++;
  tally.bytes_sent += static_cast<int64_t>(frame.size());
  tally.sent_at = context_.now;
  OpenRequest open{std::move(request), context_.now, frame.size()};
  context_.commands.emplace_back(Send{connection_, std::move(frame)});
  // If the connection is dead, the records must not expire behind a request with a longer timeout.
  // So the timeout of that request is shortened.
  if (open.messages > 0 && !awaiting_reply_.empty() && awaiting_reply_.front().messages == 0) {
    OpenRequest& ahead = awaiting_reply_.front();
    const Micros waited = std::max<Micros>(context_.now - waiting_since(ahead), 0);
    ahead.timeout = std::min(ahead.timeout, std::max(waited + kStallAfter, open.timeout));
  }
  if (open.expects_reply) {
    unwritten_.push_back(
        {{.header = open.header, .messages = open.messages}, context_.now, open.bytes});
    awaiting_reply_.push_back(std::move(open));
  } else {
    sent_without_reply_ = true;
    unwritten_.push_back(std::move(open));
  }
  watch();
}

void Link::handle_certificates(std::vector<CertificateCheck> checks) {
  certificates_ = std::move(checks);
  // One notice covers all links, so an earlier notice is withdrawn.
  context_.withdraw(Notice::Kind::Certificates);
  context_.post({Notice::Kind::Certificates, 0, "", ""});
}

void Link::handle_connected() {
  if (state_ != State::Connecting) return;
  enter(State::Negotiating);
  negotiate(kApiVersions.version_max);
}

void Link::negotiate(int16_t version) {
  const RequestHeader header = next_header(kApiVersions, version);
  ApiVersionsRequest request{context_.settings.software_name, context_.settings.software_version};
  Frame frame;
  begin_request(frame.head, header)(request);
  send(std::move(frame), {header, context_.settings.api_versions_timeout, true,
                          [this, version](Code /*failure*/, Reader* body) {
                            return body == nullptr || handle_api_versions(version, *body);
                          }});
}

bool Link::handle_api_versions(int16_t version, Reader& body) {
  ApiVersionsResponse response;
  Reader as_version_0(body.rest(), 0, false);
  as_version_0(response);
  if (response.error == Code::UnsupportedVersion && version > 0) {
    int16_t theirs = 0;
    for (const ApiVersionRange& api : response.apis) {
      if (api.key == kApiVersions.key) theirs = api.version_max;
    }
    negotiate(std::clamp<int16_t>(theirs, 0, static_cast<int16_t>(version - 1)));
    return true;
  }
  if (response.error != Code::NoError) {
    close({Code::LocalTransport, "ApiVersions failed: " + code_text(response.error)});
    return true;
  }
  response = {};
  body(response);
  if (!body.ok()) return false;

  versions_.clear();
  for (const ApiVersionRange& api : response.apis) versions_[api.key] = api;
  transaction_version_ = 0;
  for (const auto& feature : response.features.value_or(std::vector<FinalizedFeature>{})) {
    if (feature.name == "transaction.version") transaction_version_ = feature.level_max;
  }
  context_.debug(Debug::Feature, "APIVERSION", [&] {
    std::string text = name() + ": Speaking";
    for (const Api* api : kApis) {
      if (const auto agreed = version_for(*api))
        text += std::string(" ") + api->name + " v" + std::to_string(*agreed);
    }
    return text;
  });
  if (versions_.contains(kBrokerRegistrationKey) && !versions_.contains(kProduce.key)) {
    close({Code::LocalUnsupportedFeature,
           "This port is a controller's, which takes no messages; use a broker's listener"});
  } else if (version_for(kMetadata)) {
    context_.settings.sasl ? authenticator_.begin() : become_up();
  } else {
    close({Code::LocalUnsupportedFeature,
           "The broker speaks no Metadata version that we do; Kafka 0.11 or later is needed"});
  }
  return true;
}

void Link::become_up() {
  enter(State::Up);
  failing_ = false;
  context_.debug(Debug::Broker, "UP", [&] { return name() + ": Connected"; });
  watch();
  observer_.link_ready(*this);
}

// With acks=0, a broker refuses records by disconnecting. So a link is not idle just after such a
// request.
bool Link::is_idle() const {
  return is_up() && requests_open() == 0 &&
         (!sent_without_reply_ || context_.now >= tally.sent_at + kStallAfter);
}

void Link::handle_closed(Failure why) {
  // Brokers and load balancers end idle connections, so this is no error. If the broker is down,
  // the next attempt to connect will fail.
  if (why.code == Code::LocalTransport && is_idle()) {
    close({Code::NoError, why.text + " while idle"});
    return observer_.link_in_doubt(*this);
  }
  // A SASL listener answers ApiVersions, and disconnects on any other request before a login.
  const bool first_request_lost = is_up() && attempts_ > 1 && !awaiting_reply_.empty();
  if (first_request_lost && !context_.settings.sasl && why.code == Code::LocalTransport) {
    why.text += " at the first request; if the listener needs SASL, set security.protocol";
  }
  why.text += authenticator_.advice();
  close(why);
}

void Link::handle_written() {
  if (unwritten_.empty()) return;
  const OpenRequest request = std::move(unwritten_.front());
  unwritten_.pop_front();
  if (context_.measures()) tally.write_wait.add(context_.now - request.sent_at);
  post_exchange(Notice::Kind::RequestSent, request.header, request.bytes);
  if (request.on_reply) {
    if (awaiting_reply_.empty()) note_progress();
    request.on_reply(Code::NoError, nullptr);
  }
  watch();
  if (is_up()) observer_.link_ready(*this);
}

// Event Hubs answers acks=0 requests. Such a reply is recognised by a correlation id that is older
// than that of any request that awaits a reply.
bool Link::is_unsolicited(int32_t correlation_id) const {
  const auto age = [this](int32_t id) {
    return (static_cast<uint32_t>(correlation_id_) - static_cast<uint32_t>(id)) & INT32_MAX;
  };
  return sent_without_reply_ && age(correlation_id) < INT32_MAX / 2 &&
         (awaiting_reply_.empty() ||
          age(correlation_id) > age(awaiting_reply_.front().header.correlation_id));
}

void Link::handle_frame(Bytes frame) {
  tally.replies++;
  tally.bytes_received += static_cast<int64_t>(kFrameSizeBytes + frame.size());
  tally.received_at = context_.now;
  if (frame.size() < sizeof(int32_t)) return close({Code::LocalBadMsg, "Truncated reply"});
  auto correlation_id = load_big_endian<int32_t>(frame.data());
  if (is_unsolicited(correlation_id)) return;
  if (awaiting_reply_.empty() || awaiting_reply_.front().header.correlation_id != correlation_id) {
    tally.mismatched_replies++;
    return close({Code::LocalBadMsg, "Reply with correlation id " + std::to_string(correlation_id) +
                                         " does not match the next request"});
  }
  OpenRequest request = std::move(awaiting_reply_.front());
  awaiting_reply_.pop_front();
  const Micros round_trip = context_.now - request.sent_at;
  last_waits_[request.header.api->key] = round_trip;
  slowest_reply_ = std::max(round_trip, slowest_reply_ / 2);
  note_progress();
  if (context_.measures()) tally.round_trip.add(round_trip);
  const Api& api = *request.header.api;
  context_.debug(Debug::Protocol, "RECV", [&] {
    return name() + ": Received " + api.name + " reply, " + std::to_string(frame.size()) +
           " bytes, after " + in_ms(round_trip);
  });
  post_exchange(Notice::Kind::ResponseReceived, request.header,
                frame.size() - sizeof(correlation_id), round_trip);
  Reader body = open_response(frame, api, request.header.version, correlation_id);
  if (!request.on_reply(Code::NoError, &body)) {
    awaiting_reply_.push_front(std::move(request));
    return close({Code::LocalBadMsg, std::string("Truncated or malformed ") + api.name + " reply"});
  }
  watch();
  if (is_up()) observer_.link_ready(*this);
}

void Link::note_progress() {
  progress_at_ = context_.now;
  lateness_ = Lateness::None;
  if (!is_up() || attempts_ == 0) return;
  attempts_ = 0;
  last_failure_ = {};
  next_attempt_at_ =
      attempt_at_ + std::max(context_.settings.reconnect_backoff.first, kReconnectPauseMin);
}

const Link::OpenRequest* Link::oldest_request() const {
  if (!awaiting_reply_.empty()) return &awaiting_reply_.front();
  return unwritten_.empty() || !unwritten_.front().on_reply ? nullptr : &unwritten_.front();
}

// A broker serves a connection in order, so a request's time starts when its turn comes.
Instant Link::waiting_since(const OpenRequest& request) const {
  return std::max({request.sent_at, progress_at_, throttled_until_});
}

Micros Link::next_lateness_after() const {
  if (lateness_ == Lateness::Silent) return kNever / 2;
  if (state_ == State::Connecting) return kStallAfter;
  const Micros stall_after = std::max(kStallAfter, 2 * slowest_reply_);
  return lateness_ == Lateness::None ? stall_after : stall_after + kSilentAfter - kStallAfter;
}

// Sets the timer for the next deadline. The timer may fire early, which is cheaper than moving it
// for each reply.
void Link::watch() {
  const Settings& settings = context_.settings;
  if (state_ == State::Down) return;
  if (!established())
    deadline_timer_.set_no_later_than(attempt_at_ + settings.connection_setup_timeout);
  if (const OpenRequest* request = oldest_request()) {
    const Micros wait_max = std::min(request->timeout, next_lateness_after());
    deadline_timer_.set_no_later_than(waiting_since(*request) + wait_max);
  } else if (!established() && !stalled() &&
             (state_ == State::Connecting || authenticator_.awaits_kdc())) {
    deadline_timer_.set_no_later_than(attempt_at_ + kStallAfter);
  } else if (is_up() && settings.connection_idle_max > 0) {
    deadline_timer_.set_no_later_than(progress_at_ + settings.connection_idle_max);
  }
}

void Link::check_deadlines() {
  const Settings& settings = context_.settings;
  const Instant now = context_.now;
  if (!established() && now >= attempt_at_ + settings.connection_setup_timeout) {
    const std::string advice = certificates_.empty() ? authenticator_.advice()
                                                     : "; poll, so that the verify callback runs";
    return close({Code::LocalTimedOut,
                  "Connection setup timed out after " + in_ms(now - attempt_at_) + advice});
  }
  const OpenRequest* request = oldest_request();
  if (request == nullptr && established()) {
    const Micros idle_max = settings.connection_idle_max;
    return idle_max > 0 && now >= progress_at_ + idle_max ? close({}) : watch();
  }
  const Micros waited = now - (request != nullptr ? waiting_since(*request) : attempt_at_);
  if (request != nullptr && waited >= request->timeout) {
    tally.timeouts++;
    last_waits_[request->header.api->key] = waited;
    // The request may be half written, so nothing else can follow on this connection.
    return close({Code::LocalTimedOut, std::string(request->header.api->name) +
                                           " request timed out after " + in_ms(waited)});
  }
  if (waited >= next_lateness_after()) {
    // Even a busy broker accepts connections quickly, so a slow connect counts as silent at once.
    lateness_ = stalled() || state_ == State::Connecting ? Lateness::Silent : Lateness::Stalled;
    observer_.link_in_doubt(*this);
  }
  watch();
}

}  // namespace shim
