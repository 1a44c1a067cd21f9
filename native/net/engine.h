#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "net/clock.h"
#include "net/disk/disk_thread.h"
#include "net/sockets/connection.h"
#include "net/threads/worker_pool.h"
#include "net/tls/tls_renewal.h"
#include "producer/producer.h"

namespace shim {

// Writes a log line to standard error, in librdkafka's layout.
void print_log_line(const std::string& name, const Print& line);

// Drives a Producer from an IO thread with its own libuv loop, and locks it for other threads.
class Engine final : private ConnectionObserver {
 public:
  // Throws if the system has no thread or descriptor to give.
  Engine(Settings settings, NetSettings net_settings,
         Resolver::Lookup lookup = Resolver::system_lookup);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() override { stop(); }

  // The producer, locked for as long as this lives, with its clock at `now`.
  class Access {
   public:
    explicit Access(Engine& engine, Instant now = monotonic_now())
        : engine_(engine), lock_(engine.lock_after_io_thread()) {
      engine.producer_.begin_call(now);
    }
    // Locks without ending the ring's lease, for the few calls that are safe under a lease.
    struct KeepingLease {};
    Access(Engine& engine, KeepingLease /*tag*/)
        : engine_(engine), lock_(engine.lock_after_io_thread()) {
      engine.producer_.advance(monotonic_now());
    }
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
    ~Access() {
      engine_.producer_.wake_handles();
      if (engine_.producer_.poll_deadline() < engine_.sleeping_until_) engine_.wake_io_thread();
      engine_.leave(lock_);
    }

    int64_t wall_clock_ms(Instant now) const { return engine_.wall_clock_.milliseconds(now); }

    Producer* operator->() const { return &engine_.producer_; }
    Producer& operator*() const { return engine_.producer_; }

   private:
    Engine& engine_;
    std::unique_lock<std::mutex> lock_;
  };

  // Call with the lock held. A thread that is woken before the lock is free often takes over the
  // processor, only to block on the lock. The condition is a shared pointer, as its handle may be
  // destroyed before the notification.
  void notify_after_unlock(const std::shared_ptr<std::condition_variable>& condition) noexcept;

  // Ends the threads and connections, without waiting on the network. The producer stays usable,
  // but sends nothing. Any thread but the engine's own may call it, any number of times.
  void stop();

 private:
  // A mutex is not fair: a thread that produces without pause would starve the IO thread, and the
  // queue would grow for no reason. So the IO thread holds a turnstile while it waits.
  std::unique_lock<std::mutex> lock_as_io_thread();
  std::unique_lock<std::mutex> lock_after_io_thread() {
    if (io_thread_waits_.load(std::memory_order_relaxed)) const std::lock_guard turn(turnstile_);
    return std::unique_lock(mutex_);
  }

  // Unlocks, and then wakes the threads that have work.
  void leave(std::unique_lock<std::mutex>& lock) {
    if (io_wake_due_ || !conditions_due_.empty()) unlock_and_wake(lock);
  }

  void wake_io_thread() {
    sleeping_until_ = 0;
    io_wake_due_ = true;
  }

  void unlock_and_wake(std::unique_lock<std::mutex>& lock);
  void run();
  std::optional<Micros> turn();
  void advance_connects();
  void carry_out(Command command);
  template <class Work>
  void without_lock(Work work);
  void shut_down();

  template <class Handle>
  void tell_producer(Handle handle);
  void connected(ConnectionId connection) override;
  void presented(ConnectionId connection, std::vector<CertificateCheck> checks) override;
  void written(ConnectionId connection) override;
  void frame_arrived(ConnectionId connection, Bytes frame) override;
  void closed(ConnectionId connection, const Failure& why) override;

  std::mutex mutex_;  // Guards this group.
  Producer producer_;
  WallClock wall_clock_;
  Instant sleeping_until_ = 0;  // 0 while the IO thread is awake and needs no signal.
  bool stopping_ = false;
  bool io_wake_due_ = false;
  std::vector<std::shared_ptr<std::condition_variable>> conditions_due_;

  std::mutex turnstile_;
  std::atomic<bool> io_thread_waits_ = false;

  std::mutex wakeup_mutex_;  // Keeps `wakeup_` open for a thread that is about to signal it.

  // Only the IO thread uses what follows.
  const std::string name_;
  const NetSettings net_settings_;
  uv_loop_t loop_{};
  uv_async_t wakeup_{};
  uv_timer_t timer_{};
  std::optional<TlsRenewal> tls_renewal_;  // Only if TLS uses files.
  Resolver resolver_;
  DetachedCalls<std::pair<ConnectionId, KdcAnswer>> kdc_{[this] { uv_async_send(&wakeup_); }};
  WorkerPool workers_;
  std::array<DiskThread, 2> disk_threads_;  // By lane.
  std::map<ConnectionId, Connection> connections_;

  std::once_flag stopped_;
  std::thread thread_;
};

}  // namespace shim
