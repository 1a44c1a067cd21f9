#pragma once

#include <map>
#include <memory>
#include <set>

#include "cluster/link.h"
#include "protocol/metadata_messages.h"

namespace shim {

// The brokers that we know of, and the choice among them.
class Cluster final : public LinkObserver {
 public:
  explicit Cluster(Context& context) : context_(context) {}

  // Called when a link may take requests, has closed or has stalled. Listeners only set timers.
  std::vector<std::function<void(Link&)>> on_change;

  // Called when a link has failed or stalled, as leaders may then have moved.
  std::function<void()> on_leaders_in_doubt;

  // False if the address is listed already.
  bool add_bootstrap(const Address& address);

  // Links live as long as the cluster. Null for an endpoint that makes no sense.
  Link* learn(const BrokerEndpoint& broker);

  // Takes a Metadata reply's list as the brokers that exist now.
  void update(const std::vector<BrokerEndpoint>& brokers);

  // Closes every connection and asks the bootstrap list again, until a reply lists brokers. If the
  // cluster has demanded the rebootstrap, nothing is sent to the old brokers meanwhile.
  enum class Rebootstrap : uint8_t { Unanswered, Demanded };
  void rebootstrap(Rebootstrap why);

  const std::set<int32_t>& current_ids() const { return current_ids_; }

  Link* find(int32_t broker_id) const;
  Link* find_connection(ConnectionId connection);

  // The broker's link for topic administration, made at the first call. A broker serves a
  // connection in order, and mutes it for as long as a controller quota is exceeded, so messages
  // must not share it. Null unless the broker is, or was at an earlier call, a current one.
  Link* admin_link(int32_t broker_id);
  Link* find_admin_link(int32_t broker_id) const;

  // The least busy link that is up and answering. If there is none, starts a connection and
  // returns null: ask again on the next change.
  Link* any_link();

  // Why no broker answers, for the text of a timeout. Empty if some broker answers.
  std::string wait_reason() const;

  // Whether the last attempt to connect has failed for every broker that we could ask.
  bool is_unreachable() const;

  // Every link, bootstrap addresses first.
  std::vector<Link*> links() const;

  ConnectionId link_connecting(Link& link) override;
  void link_closed(Link& link, ConnectionId connection, const Failure& why) override;
  void link_ready(Link& link) override;
  void link_in_doubt(Link& link) override;

 private:
  struct LoggedFailure {
    std::string text;
    Instant logged_at = 0;
  };

  std::vector<Link*> candidates() const;
  void report(Link& link, const Failure& why);

  Context& context_;
  std::vector<std::unique_ptr<Link>> bootstrap_;
  std::map<int32_t, std::unique_ptr<Link>> brokers_;
  std::map<int32_t, std::unique_ptr<Link>> admin_links_;
  std::set<int32_t> current_ids_;  // In the newest Metadata reply.
  std::map<ConnectionId, Link*> connections_;
  ConnectionId last_connection_ = 0;
  std::set<std::string> failed_addresses_;  // Since "all brokers down" was last said.
  std::map<std::string, LoggedFailure> logged_failures_;
};

}  // namespace shim
