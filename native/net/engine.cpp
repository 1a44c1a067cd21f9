#include "net/engine.h"

#include <cstdio>
#include <random>
#include <stdexcept>

#include "net/system_memory.h"

namespace shim {
namespace {

template <class Handle>
uv_handle_t* as_handle(Handle& handle) {
  return reinterpret_cast<uv_handle_t*>(&handle);
}

uint64_t fresh_seed() { return (uint64_t{std::random_device()()} << 32) ^ uv_hrtime(); }

Settings on_this_machine(Settings settings) {
  settings.clock = monotonic_now;
  settings.system_has = system_has;
  settings.spool.unix_ms = [] { return WallClock().milliseconds(0); };
  return settings;
}

}  // namespace

void print_log_line(const std::string& name, const Print& line) {
  const auto now_ms = static_cast<long long>(WallClock().milliseconds(0));
  (void)std::fprintf(stderr, "%%%d|%lld.%03lld|%s|%s| %s\n", line.level, now_ms / 1000,
                     now_ms % 1000, line.facility.c_str(), name.c_str(), line.text.c_str());
}

Engine::Engine(Settings settings, NetSettings net_settings, Resolver::Lookup lookup)
    : producer_(on_this_machine(std::move(settings)), fresh_seed(), monotonic_now()),
      name_(producer_.context().settings.name),
      net_settings_(std::move(net_settings)),
      resolver_(std::move(lookup), [this] { uv_async_send(&wakeup_); }),
      workers_([this] { uv_async_send(&wakeup_); }),
      disk_threads_{DiskThread([this] { uv_async_send(&wakeup_); }),
                    DiskThread([this] { uv_async_send(&wakeup_); })} {
  if (const int status = uv_loop_init(&loop_); status < 0)
    throw std::runtime_error(uv_strerror(status));
  // The handle has no callback: signalling it ends the loop's wait, and `turn` does the work.
  uv_async_init(&loop_, &wakeup_, nullptr);
  uv_timer_init(&loop_, &timer_);
  try {
    if (net_settings_.tls && net_settings_.tls->is_renewable())
      tls_renewal_.emplace(net_settings_.tls, [this] { uv_async_send(&wakeup_); });
    thread_ = std::thread([this] { run(); });
  } catch (...) {
    shut_down();
    throw;
  }
}

void Engine::stop() {
  std::call_once(stopped_, [this] {
    {
      std::unique_lock lock(mutex_);
      stopping_ = true;
      wake_io_thread();
      leave(lock);
    }
    thread_.join();
  });
}

std::unique_lock<std::mutex> Engine::lock_as_io_thread() {
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) return lock;
  const std::lock_guard turn(turnstile_);
  io_thread_waits_ = true;
  lock.lock();
  io_thread_waits_ = false;
  return lock;
}

void Engine::notify_after_unlock(
    const std::shared_ptr<std::condition_variable>& condition) noexcept {
  try {
    conditions_due_.push_back(condition);
  } catch (const std::bad_alloc&) {
    condition->notify_one();
  }
}

void Engine::unlock_and_wake(std::unique_lock<std::mutex>& lock) {
  const auto conditions = std::exchange(conditions_due_, {});
  std::unique_lock wakeup_lock(wakeup_mutex_, std::defer_lock);
  if (std::exchange(io_wake_due_, false)) wakeup_lock.lock();
  lock.unlock();
  if (wakeup_lock) uv_async_send(&wakeup_);
  for (const auto& condition : conditions) condition->notify_one();
}

void Engine::run() {
  while (const auto wait = turn()) {
    if (*wait > 0) {
      uv_update_time(&loop_);
      uv_timer_start(
          &timer_, [](uv_timer_t* timer) { uv_stop(timer->loop); },
          static_cast<uint64_t>((*wait + kMillisecond - 1) / kMillisecond), 0);
    }
    uv_run(&loop_, *wait > 0 ? UV_RUN_ONCE : UV_RUN_NOWAIT);
  }
  shut_down();
}

// A command that is lost halfway would leave the producer waiting for its answer.
template <class Work>
void Engine::without_lock(Work work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    const std::unique_lock lock = lock_as_io_thread();
    producer_.handle_out_of_memory();
  }
}

// Does all that is due, and says how long to wait for more. Empty once the engine is stopping.
std::optional<Micros> Engine::turn() {
  without_lock([this] { advance_connects(); });
  std::list<WorkerPool::Job> done = workers_.take_done();
  const auto kdc_answers = kdc_.take_answers();
  std::list<UseDisk> disk_done;
  for (DiskThread& thread : disk_threads_) thread.take_done(disk_done);
  std::vector<Command> commands;
  Micros wait = 0;
  bool has_broken_down = false;
  {
    std::unique_lock lock = lock_as_io_thread();
    if (stopping_) return std::nullopt;
    const Instant now = monotonic_now();
    producer_.advance(now);
    for (WorkerPool::Job& job : done) {
      const auto* compress = std::get_if<Compress>(&job.command);
      compress != nullptr ? producer_.handle_compressed(*compress->batch)
                          : producer_.handle_statistics(std::move(job.statistics));
    }
    for (const auto& [connection, answer] : kdc_answers)
      producer_.handle_kdc_answer(connection, answer);
    for (const UseDisk& job : disk_done) producer_.handle_disk_done(job.done);
    producer_.handle_timeout();
    commands = producer_.poll_commands();
    has_broken_down = producer_.has_broken_down();
    producer_.wake_handles();
    // A command may have finished at once, so after running commands the loop polls its sockets
    // without waiting.
    sleeping_until_ = commands.empty() ? producer_.poll_deadline() : 0;
    if (tls_renewal_) sleeping_until_ = std::min(sleeping_until_, tls_renewal_->deadline());
    wait = std::clamp<Micros>(sleeping_until_ - now, 0, 3600 * kSecond);
    leave(lock);
  }
  without_lock([&] {
    for (Command& command : commands) carry_out(std::move(command));
  });
  if (has_broken_down) connections_.clear();
  return wait;
}

// A new connection waits for the TLS files to be read, and then for its addresses.
void Engine::advance_connects() {
  TlsRenewal::Progress progress;
  if (tls_renewal_) progress = tls_renewal_->advance(monotonic_now());
  for (Print& line : progress.log_lines) {
    const std::unique_lock lock = lock_as_io_thread();
    producer_.log(std::move(line), "");
  }
  for (Connect& target : progress.released) {
    if (connections_.contains(target.connection))
      resolver_.resolve(std::move(target), net_settings_.address_family);
  }
  for (Resolution& answer : resolver_.take_answers()) {
    const auto found = connections_.find(answer.connection);
    if (found != connections_.end()) found->second.open(std::move(answer));
  }
}

void Engine::carry_out(Command command) {
  if (auto* send = std::get_if<Send>(&command)) {
    connections_.at(send->connection).send(std::move(send->frame));
  } else if (auto* compress = std::get_if<Compress>(&command)) {
    workers_.submit({std::move(*compress)});
  } else if (auto* statistics = std::get_if<WriteStatistics>(&command)) {
    workers_.submit({std::move(*statistics)});
  } else if (auto* question = std::get_if<AskKdc>(&command)) {
    const ConnectionId id = question->connection;
    kdc_.run([id, ask = std::move(question->ask)] { return std::pair(id, ask()); },
             [id](const char* reason) { return std::pair(id, KdcAnswer{reason}); });
  } else if (auto* job = std::get_if<UseDisk>(&command)) {
    disk_threads_.at(static_cast<size_t>(job->lane)).submit(std::move(*job));
  } else if (std::holds_alternative<ReturnMemory>(command)) {
    return_freed_memory();
  } else if (auto* connect = std::get_if<Connect>(&command)) {
    ConnectionObserver& observer = *this;
    connections_.try_emplace(connect->connection, loop_, net_settings_, observer, *connect);
    tls_renewal_ ? tls_renewal_->hold(std::move(*connect))
                 : resolver_.resolve(std::move(*connect), net_settings_.address_family);
  } else if (const auto* disconnect = std::get_if<Disconnect>(&command)) {
    connections_.erase(disconnect->connection);
  } else {
    print_log_line(name_, std::get<Print>(command));
  }
}

void Engine::shut_down() {
  if (tls_renewal_) tls_renewal_->stop();
  resolver_.stop();
  kdc_.stop();
  workers_.stop();
  for (DiskThread& thread : disk_threads_) thread.stop();
  connections_.clear();
  const std::lock_guard lock(wakeup_mutex_);
  uv_close(as_handle(wakeup_), nullptr);
  uv_close(as_handle(timer_), nullptr);
  while (uv_run(&loop_, UV_RUN_DEFAULT) != 0) {
  }
  uv_loop_close(&loop_);
}

// Each of these ends the loop's wait, so that `turn` follows.
template <class Handle>
void Engine::tell_producer(Handle handle) {
  uv_stop(&loop_);
  const std::unique_lock lock = lock_as_io_thread();
  sleeping_until_ = 0;
  producer_.advance(monotonic_now());
  handle();
}

void Engine::connected(ConnectionId connection) {
  tell_producer([&] { producer_.handle_connected(connection); });
}

void Engine::presented(ConnectionId connection, std::vector<CertificateCheck> checks) {
  tell_producer([&] { producer_.handle_certificates(connection, std::move(checks)); });
}

void Engine::written(ConnectionId connection) {
  tell_producer([&] { producer_.handle_written(connection); });
}

void Engine::frame_arrived(ConnectionId connection, Bytes frame) {
  tell_producer([&] { producer_.handle_frame(connection, frame); });
}

void Engine::closed(ConnectionId connection, const Failure& why) {
  tell_producer([&] { producer_.handle_closed(connection, why); });
}

}  // namespace shim
