#include "simulator/network.h"

#include "codec/codec.h"
#include "support/allocation_faults.h"

namespace shim::sim {

Network::Network(Timeline& timeline, mock::Cluster& cluster, Producer& producer, uint64_t seed)
    : timeline_(timeline), cluster_(cluster), producer_(producer), dice_(seed) {
  for (int32_t id = 1; id <= cluster.broker_count(); id++) brokers_[id].port = address_of(id).port;
}

template <class Tell>
void Network::tell_producer(Tell tell) {
  if (!is_abandoned_) samples::fallibly(tell);
}

void Network::carry_out(Command command) {
  std::erase_if(pipes_, [](const auto& entry) {
    return !entry.second->client_open && entry.second->requests.empty();
  });
  if (auto* request = std::get_if<Send>(&command)) {
    send(pipes_.at(request->connection), std::move(request->frame));
  } else if (const auto* target = std::get_if<Connect>(&command)) {
    connect(*target);
  } else if (const auto* ending = std::get_if<Disconnect>(&command)) {
    disconnect(*pipes_.at(ending->connection));
  } else if (const auto* job = std::get_if<Compress>(&command)) {
    compress(*job);
  } else if (const auto* question = std::get_if<AskKdc>(&command)) {
    timeline_.after(kdc_latency, [this, question = *question] {
      producer_.handle_kdc_answer(question.connection, question.ask());
    });
  } else if (const auto* statistics = std::get_if<WriteStatistics>(&command)) {
    producer_.handle_statistics(statistics->write());
  }
}

void Network::connect(const Connect& target) {
  connections_tried_++;
  const PipePtr pipe = pipes_[target.connection] = std::make_shared<Pipe>(Pipe{target.connection});
  for (const auto& [id, broker] : brokers_) {
    if (broker.up && Address{target.host, target.port} == Address{"127.0.0.1", broker.port}) {
      pipe->broker_id = id;
    }
  }
  if (pipe->broker_id < 0) return close(pipe, latency());
  tell_client(pipe, latency(),
              [this, id = pipe->id] { tell_producer([&] { producer_.handle_connected(id); }); });
}

void Network::send(const PipePtr& pipe, Frame frame) {
  Packet packet;
  for (const Bytes part : frame.finish()) packet.insert(packet.end(), part.begin(), part.end());
  if (load_big_endian<uint32_t>(packet.data()) != packet.size() - kFrameSizeBytes) {
    throw std::runtime_error("A request states the wrong size");
  }
  packet.erase(packet.begin(), packet.begin() + kFrameSizeBytes);
  RequestHeader header;
  const Reader body = open_request(packet, header).value();
  if (on_request) on_request(header, body);
  if (const auto stranding = strandings_.extract(header.api->key)) {
    pipe->blocked_until = std::max(pipe->blocked_until, timeline_.now() + stranding.mapped());
    reset(pipe->id);
  }
  pipe->last_written_at = std::max(pipe->last_written_at, timeline_.now() + latency() / 8);
  timeline_.at(pipe->last_written_at,
               [this, id = pipe->id] { tell_producer([&] { producer_.handle_written(id); }); });
  if (!pipe->broker_open) return;
  pipe->requests.emplace_back(pipe->last_written_at + latency(), std::move(packet));
  if (!pipe->serving) serve(pipe);
}

void Network::disconnect(Pipe& pipe) {
  pipe.client_open = false;
  if (!late_requests) return pipe.requests.clear();
  pipe.blocked_until = std::max(pipe.blocked_until, timeline_.now() + dice_.span(3 * kSecond));
}

void Network::compress(const Compress& job) {
  timeline_.after(latency(), [this, job] {
    static Compressor compressor;
    Batch& batch = *job.batch;
    if (!compressor.compress(job.codec, job.level, batch.records.bytes(), batch.compressed)) {
      batch.compressed.clear();
    }
    tell_producer([&] { producer_.handle_compressed(batch); });
  });
}

void Network::serve(const PipePtr& pipe) {
  pipe->serving = false;
  while (!pipe->requests.empty()) {
    const Instant due = std::max({pipe->requests.front().first, pipe->blocked_until,
                                  brokers_.at(pipe->broker_id).frozen_until});
    if (due > timeline_.now()) {
      pipe->serving = true;
      return timeline_.at(due, [this, pipe] { serve(pipe); });
    }
    const Packet request = std::move(pipe->requests.front().second);
    pipe->requests.pop_front();
    answer(pipe, request);
  }
}

mock::Outcome Network::outcome_of(int32_t broker_id, const Packet& request) {
  if (stand_in) {
    mock::Outcome outcome{mock::Outcome::Action::Reply};
    RequestHeader header;
    const Reader body = open_request(request, header).value();
    stand_in(header, body, outcome.frame);
    if (!outcome.frame.bytes().empty()) return outcome;
  }
  return cluster_.handle(broker_id, request, timeline_.now());
}

void Network::answer(const PipePtr& pipe, const Packet& request) {
  using Action = mock::Outcome::Action;
  const mock::Outcome outcome = outcome_of(pipe->broker_id, request);
  pipe->blocked_until = timeline_.now() + outcome.mute_us;
  if (outcome.action == Action::Disconnect) return close(pipe, outcome.delay_us);
  if (outcome.action == Action::NoReply) return;
  const Bytes frame = outcome.frame.bytes().subspan(kFrameSizeBytes);
  Packet reply(frame.begin(), frame.end());
  if (on_reply) {
    RequestHeader header;
    open_request(request, header);
    on_reply(header, reply);
  }
  tell_client(pipe, outcome.delay_us, [this, id = pipe->id, reply = std::move(reply)] {
    tell_producer([&] { producer_.handle_frame(id, reply); });
  });
}

void Network::close(const PipePtr& pipe, Micros delay) {
  pipe->broker_open = false;
  pipe->requests.clear();
  tell_client(pipe, delay,
              [this, id = pipe->id] { tell_closed(id, {Code::LocalTransport, kDisconnected}); });
}

void Network::tell_closed(ConnectionId connection, const Failure& why) {
  tell_producer([&] { producer_.handle_closed(connection, why); });
}

void Network::disconnect_all() {
  for (const auto& [id, pipe] : pipes_) {
    if (pipe->client_open) disconnect(*pipe);
  }
}

void Network::abandon() {
  disconnect_all();
  is_abandoned_ = true;
}

void Network::tell_client(const PipePtr& pipe, Micros delay, std::function<void()> tell) {
  if (pipe->loses_replies) return;
  pipe->last_reply_at = std::max(pipe->last_reply_at, timeline_.now() + delay + latency());
  timeline_.at(pipe->last_reply_at, std::move(tell));
}

void Network::set_up(int32_t broker_id, bool up) {
  brokers_.at(broker_id).up = up;
  if (!up) cluster_.topics().note_restart(broker_id);
  for (const auto& [id, pipe] : pipes_) {
    if (!up && pipe->broker_id == broker_id) close(pipe, 0);
  }
}

void Network::freeze(int32_t broker_id, Micros span) {
  brokers_.at(broker_id).frozen_until = timeline_.now() + span;
}

void Network::move(int32_t broker_id, uint16_t port) {
  set_up(broker_id, false);
  brokers_.at(broker_id) = {.port = port};
  cluster_.set_address(broker_id, "127.0.0.1", port);
}

// Only the client's end: requests that are under way meet their fate in `disconnect`.
void Network::reset(ConnectionId connection) {
  timeline_.after(0, [this, connection] {
    tell_closed(connection, {Code::LocalTransport, "Connection reset"});
  });
}

void Network::cut(int32_t broker_id) {
  for (const auto& [id, pipe] : pipes_) {
    if (pipe->broker_id == broker_id) reset(id);
  }
}

void Network::delay_requests(int32_t broker_id, Micros span) {
  for (const auto& [id, pipe] : pipes_) {
    if (pipe->broker_id != broker_id) continue;
    pipe->blocked_until = std::max(pipe->blocked_until, timeline_.now() + span);
  }
}

void Network::lose_replies(int32_t broker_id) {
  for (const auto& [id, pipe] : pipes_) pipe->loses_replies |= pipe->broker_id == broker_id;
}

size_t Network::connections_open() const {
  return static_cast<size_t>(
      std::ranges::count_if(pipes_, [](const auto& entry) { return entry.second->client_open; }));
}

bool Network::requests_under_way() const {
  return std::ranges::any_of(pipes_,
                             [](const auto& entry) { return !entry.second->requests.empty(); });
}

}  // namespace shim::sim
