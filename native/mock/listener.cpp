#include "mock/listener.h"

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "mock/connection.h"
#include "net/threads/process_exit.h"

namespace shim::mock {
namespace {

constexpr const char* kHost = "127.0.0.1";

// `process.exit()` runs no destructors of ours, and no thread may be left running while the
// libraries that it uses are torn down. The set is never freed, since workers outlive `atexit`.
struct Running {
  std::mutex mutex;
  std::set<Listener*> listeners;
};

Running& running() {
  static Running* const all = [] {
    at_process_exit([] {
      const std::lock_guard lock(running().mutex);
      for (Listener* listener : running().listeners) listener->stop();
    });
    return new Running;
  }();
  return *all;
}

void check(int status, const char* action) {
  if (status == 0) return;
  throw std::runtime_error(std::string("The mock cluster could not ") + action + ": " +
                           uv_strerror(status));
}

}  // namespace

class Listener::Server {
 public:
  explicit Server(const ClusterOptions& options) : cluster_(options) {
    check(uv_loop_init(&loop_), "create its event loop");
    try {
      check(uv_async_init(&loop_, &wake_, [](uv_async_t* wake) { of(wake).run_task(); }),
            "create its event loop");
      loop_.data = this;
      for (int32_t id = 1; id <= options.broker_count; id++) {
        Broker& broker = brokers_[id] = {id};
        check(open_port(broker, true), "listen");
        cluster_.set_address(id, kHost, broker.port);
        bootstraps_ += (id > 1 ? "," : "") + std::string(kHost) + ":" + std::to_string(broker.port);
      }
      thread_ = std::thread([this] { run(); });
    } catch (...) {
      close_all();
      uv_run(&loop_, UV_RUN_DEFAULT);
      uv_loop_close(&loop_);
      throw;
    }
  }

  const std::string& bootstraps() const { return bootstraps_; }

  int32_t port(int32_t id) {
    const std::lock_guard lock(caller_mutex_);
    return brokers_.at(id).port;
  }

  void with_cluster(const std::function<void(Cluster&)>& use) {
    const std::lock_guard lock(cluster_mutex_);
    cluster_.advance(now_us());
    use(cluster_);
  }

  Code set_up(int32_t broker_id, bool up) {
    const std::lock_guard lock(caller_mutex_);
    if (broker_id != kAllBrokers && !brokers_.contains(broker_id)) return Code::BrokerNotAvailable;
    if (!thread_.joinable()) return Code::LocalDestroy;
    Code result = Code::NoError;
    run_on_loop([&] {
      for (auto& [id, broker] : brokers_) {
        if ((broker_id != kAllBrokers && broker_id != id) || broker.up == up) continue;
        close_port(broker);
        if (!up) with_cluster([id](Cluster& cluster) { cluster.topics().note_restart(id); });
        if (open_port(broker, up) != 0 && up) result = Code::LocalTransport;
      }
    });
    return result;
  }

  Code add_broker(int32_t id) {
    const std::lock_guard lock(caller_mutex_);
    if (!thread_.joinable()) return Code::LocalDestroy;
    if (id < 0 || brokers_.contains(id)) return Code::LocalInvalidArg;
    Broker& broker = brokers_[id] = {id};
    Code result = Code::LocalTransport;
    run_on_loop([&] { open_port(broker, true); });
    if (broker.up)
      with_cluster(
          [&](Cluster& cluster) { result = cluster.add_broker({id, kHost, broker.port}); });
    if (result != Code::NoError) drop(id);
    return result;
  }

  Code remove_broker(int32_t id) {
    const std::lock_guard lock(caller_mutex_);
    if (!thread_.joinable()) return Code::LocalDestroy;
    Code result = Code::NoError;
    with_cluster([&](Cluster& cluster) { result = cluster.remove_broker(id); });
    drop(id);
    return result;
  }

  std::vector<TrackedRequest> tracked_requests() {
    const std::lock_guard lock(cluster_mutex_);
    const auto& tracked = cluster_.tracked_requests();
    std::vector requests(tracked.begin(), tracked.end());
    for (TrackedRequest& request : requests)
      request.at_us += static_cast<int64_t>(started_ns_ / 1000) - started_unix_us_;
    return requests;
  }

  void stop() {
    const std::lock_guard lock(caller_mutex_);
    if (!thread_.joinable()) return;
    run_on_loop([this] { close_all(); });
    thread_.join();
    uv_loop_close(&loop_);
  }

 private:
  struct Broker {
    int32_t id = 0;
    int32_t port = 0;
    bool up = false;
    uv_tcp_t* socket = nullptr;
    Connection::Set connections;
  };

  template <class Handle>
  static Server& of(Handle* handle) {
    return *static_cast<Server*>(handle->loop->data);
  }

  // Unix time that never goes back.
  int64_t now_us() const {
    return started_unix_us_ + static_cast<int64_t>((uv_hrtime() - started_ns_) / 1000);
  }

  void run() {
#ifndef _WIN32
    // A write to a client that has gone must be an error, whatever the process does with SIGPIPE.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
#endif
    uv_run(&loop_, UV_RUN_DEFAULT);
  }

  void run_on_loop(std::function<void()> task) {
    std::unique_lock lock(task_mutex_);
    task_ = std::move(task);
    uv_async_send(&wake_);
    task_done_.wait(lock, [this] { return !task_; });
  }

  void run_task() {
    const std::lock_guard lock(task_mutex_);
    if (task_) std::exchange(task_, nullptr)();
    task_done_.notify_one();
  }

  // A socket that is bound but not listening refuses clients, and keeps the port from others.
  int open_port(Broker& broker, bool up) {
    broker.socket = new uv_tcp_t;
    uv_tcp_init(&loop_, broker.socket);
    broker.socket->data = &broker;
    sockaddr_in address{};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    int length = sizeof address;
    uv_ip4_addr(kHost, broker.port, &address);
    int status = uv_tcp_bind(broker.socket, generic, 0);
    if (status == 0 && broker.port == 0) {
      status = uv_tcp_getsockname(broker.socket, generic, &length);
      broker.port = ntohs(address.sin_port);
    }
    if (status != 0 || !up) return status;
    status = uv_listen(reinterpret_cast<uv_stream_t*>(broker.socket), SOMAXCONN, on_connection);
    broker.up = status == 0;
    return status;
  }

  static void on_connection(uv_stream_t* listening, int status) {
    if (status != 0) return;
    Broker& broker = *static_cast<Broker*>(listening->data);
    Connection::accept(listening, broker.connections,
                       [&server = of(listening), id = broker.id](Bytes frame) {
                         const std::lock_guard lock(server.cluster_mutex_);
                         return server.cluster_.handle(id, frame, server.now_us());
                       });
  }

  static void close_port(Broker& broker) {
    broker.up = false;
    if (broker.socket == nullptr) return;
    uv_close(reinterpret_cast<uv_handle_t*>(std::exchange(broker.socket, nullptr)),
             [](uv_handle_t* socket) { delete reinterpret_cast<uv_tcp_t*>(socket); });
    while (!broker.connections.empty()) (*broker.connections.begin())->close();
  }

  void drop(int32_t broker_id) {
    const auto goes = [broker_id](const auto& entry) {
      return broker_id == kAllBrokers || broker_id == entry.first;
    };
    run_on_loop([&] {
      for (auto& entry : brokers_) {
        if (goes(entry)) close_port(entry.second);
      }
    });
    std::erase_if(brokers_, goes);
  }

  void close_all() {
    for (auto& [id, broker] : brokers_) close_port(broker);
    if (loop_.data != nullptr) uv_close(reinterpret_cast<uv_handle_t*>(&wake_), nullptr);
  }

  std::mutex cluster_mutex_;
  Cluster cluster_;

  // The loop's thread owns these while it runs.
  uv_loop_t loop_{};
  uv_async_t wake_{};

  // Admits one caller at a time to `task_`, and guards `thread_` and the set of brokers. The loop's
  // thread iterates over the brokers only in a task.
  std::mutex caller_mutex_;
  std::map<int32_t, Broker> brokers_;
  std::thread thread_;

  std::mutex task_mutex_;
  std::condition_variable task_done_;
  std::function<void()> task_;

  std::string bootstraps_;
  const uint64_t started_ns_ = uv_hrtime();
  const int64_t started_unix_us_ =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
};

Listener::Listener(const ClusterOptions& options) {
  const std::lock_guard lock(running().mutex);
  server_ = std::make_unique<Server>(options);
  running().listeners.insert(this);
}

Listener::~Listener() {
  stop();
  const std::lock_guard lock(running().mutex);
  running().listeners.erase(this);
}

const std::string& Listener::bootstraps() const { return server_->bootstraps(); }

int32_t Listener::port(int32_t broker_id) const { return server_->port(broker_id); }

void Listener::with_cluster(const std::function<void(Cluster&)>& use) {
  server_->with_cluster(use);
}

Code Listener::set_up(int32_t broker_id, bool up) { return server_->set_up(broker_id, up); }

Code Listener::add_broker(int32_t broker_id) { return server_->add_broker(broker_id); }

Code Listener::remove_broker(int32_t broker_id) { return server_->remove_broker(broker_id); }

std::vector<TrackedRequest> Listener::tracked_requests() { return server_->tracked_requests(); }

void Listener::stop() { server_->stop(); }

}  // namespace shim::mock
