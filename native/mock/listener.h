#pragma once

#include <functional>
#include <memory>
#include <string>

#include "mock/cluster.h"

namespace shim::mock {

// Serves a Cluster on 127.0.0.1, a free port for each broker, from its own thread and event loop.
// Any thread may call any method, and a change has taken effect when its call returns.
class Listener {
 public:
  // Throws std::runtime_error if the system refuses a socket or a thread.
  explicit Listener(const ClusterOptions& options);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  // The value for `bootstrap.servers`: the brokers that it started with.
  const std::string& bootstraps() const;
  int32_t port(int32_t broker_id) const;

  // Runs `use` on the calling thread, between two requests.
  void with_cluster(const std::function<void(Cluster&)>& use);

  // A broker that is down has dropped its connections and refuses new ones. It keeps its port,
  // its place in metadata and the partitions that it leads.
  Code set_up(int32_t broker_id, bool up);

  // As the calls of `Cluster` with these names, and also open or close the broker's port.
  Code add_broker(int32_t broker_id);
  Code remove_broker(int32_t broker_id);

  // The times are on the system's monotonic clock.
  std::vector<TrackedRequest> tracked_requests();

  // Closes every socket and joins the thread. The process's exit also does this.
  void stop();

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace shim::mock
