#include "cluster/cluster.h"

#include <algorithm>
#include <tuple>

namespace shim {
namespace {

constexpr size_t kBrokersMax = 10'000;
constexpr Micros kLogFailureAgainAfter = 30 * kSecond;

}  // namespace

bool Cluster::add_bootstrap(const Address& address) {
  for (const auto& link : bootstrap_) {
    if (link->address() == address) return false;
  }
  bootstrap_.push_back(std::make_unique<Link>(context_, *this, address));
  bootstrap_.back()->post_state();
  link_ready(*bootstrap_.back());
  return true;
}

Link* Cluster::learn(const BrokerEndpoint& broker) {
  if (broker.id < 0 || broker.host.empty() || broker.port <= 0 || broker.port > UINT16_MAX) {
    return nullptr;
  }
  const Address address{broker.host, static_cast<uint16_t>(broker.port)};
  if (Link* known = find(broker.id)) {
    known->move_to(address);
    if (Link* admin = find_admin_link(broker.id)) admin->move_to(address);
    return known;
  }
  if (brokers_.size() >= kBrokersMax) return nullptr;
  auto link = std::make_unique<Link>(context_, *this, address);
  // Taking over the bootstrap connection saves a handshake before the first record.
  for (auto& seed : bootstrap_) {
    if (seed->address() == address && seed->is_up()) std::swap(seed, link);
  }
  link->broker_id = broker.id;
  link->post_state();
  return (brokers_[broker.id] = std::move(link)).get();
}

void Cluster::update(const std::vector<BrokerEndpoint>& brokers) {
  std::set<int32_t> ids;
  for (const BrokerEndpoint& broker : brokers) {
    if (learn(broker) != nullptr) ids.insert(broker.id);
  }
  // A broker that is still starting lists no brokers.
  if (ids.empty()) return;
  const std::set<int32_t> before = std::exchange(current_ids_, ids);
  for (Link* link : links()) {
    const int32_t id = link->broker_id;
    if (id < 0) continue;
    // A frozen broker drops out of the list long before its requests time out.
    const bool idle_and_gone = before.contains(id) && link->is_up() && link->requests_open() == 0;
    if (!ids.contains(id) && (link->stalled() || idle_and_gone)) link->close({});
  }
}

void Cluster::rebootstrap(Rebootstrap why) {
  const bool demanded = why == Rebootstrap::Demanded;
  if (!context_.settings.rebootstrap || (current_ids_.empty() && !demanded)) return;
  context_.debug(Debug::Broker, "REBOOTSTRAP", [] { return "Returning to the bootstrap list"; });
  current_ids_.clear();
  for (Link* link : links()) demanded && link->broker_id >= 0 ? link->retire() : link->close({});
}

Link* Cluster::find(int32_t broker_id) const {
  const auto found = brokers_.find(broker_id);
  return found == brokers_.end() ? nullptr : found->second.get();
}

Link* Cluster::admin_link(int32_t broker_id) {
  if (Link* known = find_admin_link(broker_id)) return known;
  if (!current_ids_.contains(broker_id)) return nullptr;
  auto link = std::make_unique<Link>(context_, *this, brokers_.at(broker_id)->address());
  link->broker_id = broker_id;
  link->is_for_admin = true;
  return (admin_links_[broker_id] = std::move(link)).get();
}

Link* Cluster::find_admin_link(int32_t broker_id) const {
  const auto found = admin_links_.find(broker_id);
  return found == admin_links_.end() ? nullptr : found->second.get();
}

Link* Cluster::find_connection(ConnectionId connection) {
  const auto found = connections_.find(connection);
  return found == connections_.end() ? nullptr : found->second;
}

std::vector<Link*> Cluster::links() const {
  std::vector<Link*> all;
  all.reserve(bootstrap_.size() + brokers_.size() + admin_links_.size());
  for (const auto& link : bootstrap_) all.push_back(link.get());
  for (const auto& [id, link] : brokers_) all.push_back(link.get());
  for (const auto& [id, link] : admin_links_) all.push_back(link.get());
  return all;
}

// The current brokers, and also the bootstrap list if no current broker answers.
std::vector<Link*> Cluster::candidates() const {
  std::vector<Link*> found;
  found.reserve(current_ids_.size());
  for (const int32_t id : current_ids_) found.push_back(brokers_.at(id).get());
  const bool none_answers = std::ranges::all_of(found, &Link::unreachable);
  if (found.empty() || (none_answers && context_.settings.rebootstrap)) {
    for (const auto& link : bootstrap_) found.push_back(link.get());
  }
  return found;
}

Link* Cluster::any_link() {
  std::vector<Link*> choices = candidates();
  if (choices.empty()) return nullptr;
  // Ties are broken at random, so that one broker with stale metadata is not the only broker asked.
  std::rotate(choices.begin(),
              choices.begin() + context_.random.below(static_cast<uint32_t>(choices.size())),
              choices.end());
  Link* best = nullptr;
  Link* to_connect = nullptr;
  bool connecting = false;
  const auto connect_rank = [this](const Link* link) {
    return std::pair(link->failing(), std::max(link->next_attempt_at(), context_.now));
  };
  for (Link* link : choices) {
    if (link->stalled()) continue;
    if (link->is_up()) {
      if (best == nullptr || link->requests_open() < best->requests_open()) best = link;
    } else if (link->state() != Link::State::Down) {
      connecting = true;
    } else if (to_connect == nullptr || connect_rank(link) < connect_rank(to_connect)) {
      to_connect = link;
    }
  }
  if (best == nullptr && !connecting && to_connect != nullptr) to_connect->demand();
  return best;
}

std::string Cluster::wait_reason() const {
  const std::vector<Link*> choices = candidates();
  if (choices.empty()) return "No broker is configured: set bootstrap.servers";
  const auto answers = [](const Link* link) {
    return link->is_up() && !link->last_failure() && !link->stalled();
  };
  if (std::ranges::any_of(choices, answers)) return "";
  // The most useful cause is chosen: a failure before a wait, and a refused login before a broker
  // that is down.
  const auto rank = [](const Link* link) {
    return std::tuple(link->last_failure().code == Code::LocalAuthentication ||
                          link->last_failure().code == Code::LocalSsl,
                      static_cast<bool>(link->last_failure()), link->state() != Link::State::Down,
                      link->tally.state_since);
  };
  return std::ranges::max(choices, {}, rank)->wait_reason();
}

bool Cluster::is_unreachable() const {
  return std::ranges::all_of(candidates(), &Link::cannot_connect);
}

ConnectionId Cluster::link_connecting(Link& link) {
  connections_[++last_connection_] = &link;
  return last_connection_;
}

void Cluster::link_ready(Link& link) {
  if (link.is_up()) failed_addresses_.clear();
  if (link.is_up() && !link.is_for_admin && current_ids_.contains(link.broker_id)) {
    for (const auto& seed : bootstrap_) {
      if (seed->is_up() && seed->requests_open() == 0) seed->close({});
    }
  }
  for (const auto& listener : on_change) listener(link);
}

void Cluster::link_closed(Link& link, ConnectionId connection, const Failure& why) {
  connections_.erase(connection);
  if (why) {
    report(link, why);
    on_leaders_in_doubt();
  }
  for (const auto& listener : on_change) listener(link);
}

void Cluster::link_in_doubt(Link& link) {
  on_leaders_in_doubt();
  for (const auto& listener : on_change) listener(link);
}

void Cluster::report(Link& link, const Failure& why) {
  const std::string text = link.name() + ": " + why.text;
  LoggedFailure& last = logged_failures_[link.address().text()];
  const bool repeated = last.text == text && context_.now < last.logged_at + kLogFailureAgainAfter;
  const bool muted = !context_.settings.log_connection_close && why.text == kDisconnected;
  if (!repeated && !muted) {
    last = {text, context_.now};
    context_.log(why.text == kDisconnected ? kLogInfo : kLogError, "FAIL", text);
  }
  if (!muted)
    context_.post_error(why.code == Code::LocalTimedOut ? Code::LocalTransport : why.code, text);

  failed_addresses_.insert(link.address().text());
  const bool all_down = std::ranges::all_of(candidates(), [this](const Link* candidate) {
    return !candidate->is_up() && failed_addresses_.contains(candidate->address().text());
  });
  if (!all_down) return;
  const std::string count = std::to_string(failed_addresses_.size());
  context_.post_error(Code::LocalAllBrokersDown, count + "/" + count + " brokers are down");
  failed_addresses_.clear();
}

}  // namespace shim
