#pragma once

#include "mock/cluster.h"
#include "producer/producer.h"
#include "simulator/dice.h"
#include "simulator/timeline.h"

namespace shim::sim {

// Stands in for the IO thread and the wires: carries a producer's commands out on the broker model.
class Network {
 public:
  using Packet = std::vector<uint8_t>;  // A frame without its size.

  static Address address_of(int32_t broker_id) {
    return {"127.0.0.1", static_cast<uint16_t>(9091 + broker_id)};
  }

  Network(Timeline& timeline, mock::Cluster& cluster, Producer& producer, uint64_t seed);

  Micros latency_min = kMillisecond;  // Each way.
  Micros latency_max = kMillisecond;

  Micros kdc_latency = kMillisecond;

  // Whether a request may still arrive after its sender has given the connection up.
  bool late_requests = false;

  // Sees each request as it is sent, and each reply before it is.
  std::function<void(const RequestHeader&, Reader body)> on_request;
  std::function<void(const RequestHeader&, Packet& reply)> on_reply;

  // Answers in the broker model's place, by writing a reply.
  std::function<void(const RequestHeader&, Reader body, Buffer& reply)> stand_in;

  void carry_out(Command command);
  void disconnect_all();
  // The same, and the producer hears nothing more.
  void abandon();

  // A broker that is down has dropped its connections and refuses new ones.
  void set_up(int32_t broker_id, bool up);
  // Its connections stay open, and it catches up afterwards.
  void freeze(int32_t broker_id, Micros span);
  void move(int32_t broker_id, uint16_t port);

  // Each acts on the connections that the broker has now.
  void cut(int32_t broker_id);
  void delay_requests(int32_t broker_id, Micros span);
  void lose_replies(int32_t broker_id);

  // The next such request is held up for `span`, and its connection is cut behind it.
  void strand(const Api& api, Micros span) { strandings_[api.key] = span; }

  size_t connections_open() const;
  int64_t connections_tried() const { return connections_tried_; }
  bool requests_under_way() const;

 private:
  struct Broker {
    uint16_t port = 0;
    bool up = true;
    Instant frozen_until = 0;
  };

  struct Pipe {
    ConnectionId id = 0;
    int32_t broker_id = -1;
    bool client_open = true;
    bool broker_open = true;
    bool loses_replies = false;
    bool serving = false;  // A task for the first request is on the timeline.
    std::deque<std::pair<Instant, Packet>> requests;  // With their times of arrival.
    Instant blocked_until = 0;
    Instant last_written_at = 0;
    Instant last_reply_at = 0;
  };
  using PipePtr = std::shared_ptr<Pipe>;

  Micros latency() { return dice_.between(latency_min, latency_max); }
  void connect(const Connect& target);
  void send(const PipePtr& pipe, Frame frame);
  void reset(ConnectionId connection);
  void disconnect(Pipe& pipe);
  void compress(const Compress& job);
  void serve(const PipePtr& pipe);
  mock::Outcome outcome_of(int32_t broker_id, const Packet& request);
  void answer(const PipePtr& pipe, const Packet& request);
  void close(const PipePtr& pipe, Micros delay);
  template <class Tell>
  void tell_producer(Tell tell);
  void tell_closed(ConnectionId connection, const Failure& why);
  void tell_client(const PipePtr& pipe, Micros delay, std::function<void()> tell);

  Timeline& timeline_;
  mock::Cluster& cluster_;
  Producer& producer_;
  Dice dice_;
  std::map<int32_t, Broker> brokers_;
  std::map<ConnectionId, PipePtr> pipes_;
  std::map<int16_t, Micros> strandings_;  // By API key.
  int64_t connections_tried_ = 0;
  bool is_abandoned_ = false;
};

}  // namespace shim::sim
