#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "cluster/authenticator.h"
#include "cluster/certificate_check.h"
#include "protocol/api.h"
#include "protocol/connection_messages.h"
#include "runtime/context.h"
#include "runtime/tallies.h"

namespace shim {

struct Address {
  std::string host;
  uint16_t port = 0;

  bool operator==(const Address&) const = default;
  std::string text() const;
};

class Link;

class LinkObserver {
 public:
  virtual ~LinkObserver() = default;

  virtual ConnectionId link_connecting(Link& link) = 0;
  virtual void link_closed(Link& link, ConnectionId connection, const Failure& why) = 0;

  // The link may now be able to take a request.
  virtual void link_ready(Link& link) = 0;

  // Nothing has failed, but the broker may be gone: a reply is overdue, or the broker has closed an
  // idle connection.
  virtual void link_in_doubt(Link& link) = 0;
};

// The connection to one broker, across reconnects: backoff, version negotiation, matching replies
// to requests, and request timeouts. A link connects only on demand.
class Link {
 public:
  enum class State : uint8_t {
    Down,
    Connecting,
    Negotiating,
    Authenticating,
    Up,
    Reauthenticating
  };

  // Called once for each request. `body` is null on failure, and for a request that has no reply.
  // The callback returns false for a body that it cannot read, and is then called again with the
  // failure.
  using OnReply = std::function<bool(Code failure, Reader* body)>;

  struct Request {
    RequestHeader header;
    Micros timeout = 0;
    bool expects_reply = true;
    OnReply on_reply;
    int64_t messages = 0;
  };

  Link(Context& context, LinkObserver& observer, Address address);

  int32_t broker_id = -1;     // -1 for an address of the bootstrap list.
  bool is_for_admin = false;  // A second link to its broker, only for topic administration.
  LinkTally tally;

  const Address& address() const { return address_; }
  std::string name() const;
  ConnectionId connection() const { return connection_; }
  State state() const { return state_; }
  const char* state_name() const;  // As librdkafka has it.
  bool is_up() const { return state_ == State::Up; }
  size_t requests_open() const { return awaiting_reply_.size() + unwritten_.size(); }
  bool stalled() const { return lateness_ != Lateness::None; }

  // Counts the requests that are not written yet, and those that are written and not answered.
  std::pair<RequestCount, RequestCount> open_requests() const;

  // The last attempt or connection failed, and no connection has come up since.
  bool failing() const { return failing_; }
  // An attempt to connect has failed. Losing a connection that had been working does not count.
  bool cannot_connect() const { return failing_ && attempts_ > (state_ == State::Down ? 0 : 1); }
  bool is_unhealthy() const { return failing_ || retired_ || stalled(); }

  // The link is failing, or has been silent for so long that the broker may have a new address.
  bool unreachable() const { return failing_ || lateness_ == Lateness::Silent; }
  Instant next_attempt_at() const { return next_attempt_at_; }

  // The last failure, unless a request has succeeded on this link since.
  const Failure& last_failure() const { return last_failure_; }

  // Why the broker does not answer, for the text of a timeout. Empty if nothing is known to be
  // wrong.
  std::string wait_reason() const;

  // Whether a Produce request would go out at once.
  bool has_room() const;

  // How long the last request of this API waited for its reply or its timeout. 0 if there was none.
  Micros last_wait_for(const Api& api) const;

  // How long to await a reply, if the work that needs it expires after `lifetime` and
  // should get a second try on a new connection.
  Micros reply_timeout_for(const Api& api, Micros lifetime) const;

  // The newest version that both sides speak.
  std::optional<int16_t> version_for(const Api& api, int16_t version_max = INT16_MAX) const;

  // The cluster's finalized `transaction.version`.
  int16_t transaction_version() const { return transaction_version_; }

  // Posts the link's state for interceptors. Each change of state calls this.
  void post_state();

  // Connects, once the backoff allows.
  void demand();
  void move_to(Address address);

  // Closes the link, which connects again only after `move_to` has confirmed an address.
  void retire();

  // Fails every open request. Without a code, the close was our choice and is not an error.
  void close(const Failure& why);

  // Delays Produce requests, as the broker would not read them during the throttle time.
  void throttle(int32_t throttle_ms);

  // Sends a request on a link that is up. `done(failure, response)` runs exactly once: at once if
  // the broker does not speak the API. `lifetime` is as for `reply_timeout_for`.
  template <class Message, class Done>
  void call(Message message, Done done, int16_t version_max = INT16_MAX, Micros lifetime = kNever);

  // For a request that the caller encodes, in place of `call`.
  RequestHeader next_header(const Api& api, int16_t version);
  void send(Frame frame, Request request);

  // In place of `handle_connected`: nothing is sent until a handle has approved the certificates.
  void handle_certificates(std::vector<CertificateCheck> checks);
  std::vector<CertificateCheck> take_certificates() { return std::exchange(certificates_, {}); }

  void handle_connected();
  void handle_closed(Failure why);
  void handle_written();
  void handle_frame(Bytes frame);
  void handle_kdc_answer(const KdcAnswer& answer) { authenticator_.handle_kdc_answer(answer); }

 private:
  friend class Authenticator;

  struct OpenRequest : Request {
    Instant sent_at = 0;
    size_t bytes = 0;
  };

  enum class Lateness : uint8_t { None, Stalled, Silent };

  void enter(State state);
  void post_exchange(Notice::Kind kind, const RequestHeader& header, size_t bytes,
                     Micros round_trip = -1, Code failure = Code::NoError);
  void connect();
  void negotiate(int16_t version);
  bool handle_api_versions(int16_t version, Reader& body);
  void become_up();
  bool established() const { return is_up() || state_ == State::Reauthenticating; }
  bool is_unsolicited(int32_t correlation_id) const;
  bool is_idle() const;
  void note_progress();
  Micros next_lateness_after() const;
  const OpenRequest* oldest_request() const;
  Instant waiting_since(const OpenRequest& request) const;
  void watch();
  void check_deadlines();

  Context& context_;
  LinkObserver& observer_;
  Address address_;
  State state_ = State::Down;
  ConnectionId connection_ = 0;

  bool failing_ = false;
  Failure last_failure_;
  bool retired_ = false;
  Lateness lateness_ = Lateness::None;
  int64_t attempts_ = 0;  // Since a connection last did useful work.
  Instant attempt_at_ = 0;
  Instant next_attempt_at_ = 0;
  Instant progress_at_ = 0;
  Instant throttled_until_ = 0;
  int32_t throttle_ms_ = 0;
  Micros slowest_reply_ = 0;  // The slowest recent round trip. Each faster reply may halve it.
  std::map<int16_t, Micros> last_waits_;  // By API key, whether answered or timed out.

  std::map<int16_t, ApiVersionRange> versions_;
  int16_t transaction_version_ = 0;

  int32_t correlation_id_ = 0;
  bool sent_without_reply_ = false;
  std::deque<OpenRequest> awaiting_reply_;
  // Only requests that expect no reply keep their callback here.
  std::deque<OpenRequest> unwritten_;

  Timer connect_timer_;
  Timer deadline_timer_;
  Timer throttle_timer_;
  std::vector<CertificateCheck> certificates_;
  Authenticator authenticator_{context_, *this};
};

// Adapts `done(failure, response)` to a link's callback.
template <class Response, class Done>
Link::OnReply parse_reply(Done done) {
  return [done = std::move(done)](Code failure, Reader* body) mutable {
    Response response;
    if (body != nullptr) {
      (*body)(response);
      if (!body->ok()) return false;
    }
    done(failure, response);
    return true;
  };
}

template <class Message, class Done>
void Link::call(Message message, Done done, int16_t version_max, Micros lifetime) {
  OnReply on_reply = parse_reply<typename Message::Response>(std::move(done));
  const auto version = version_for(Message::kApi, version_max);
  if (!version) {
    on_reply(Code::LocalUnsupportedFeature, nullptr);
    return;
  }
  const RequestHeader header = next_header(Message::kApi, *version);
  Frame frame;
  begin_request(frame.head, header)(message);
  send(std::move(frame),
       {header, reply_timeout_for(Message::kApi, lifetime), true, std::move(on_reply)});
}

}  // namespace shim
