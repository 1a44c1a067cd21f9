#include "binding/shared_producer.h"

#include "net/threads/process_exit.h"

namespace shim {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<uint32_t, std::shared_ptr<SharedProducer>> producers;
  std::atomic<uint32_t> last_number = 0;
};

// Never destroyed, as workers may still run while the process exits.
Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

auto running_producers_now() {
  const std::lock_guard lock(registry().mutex);
  return registry().producers;
}

}  // namespace

std::shared_ptr<SharedProducer> SharedProducer::create(Settings settings,
                                                       NetSettings net_settings) {
  [[maybe_unused]] static const bool registered = (at_process_exit(end_all), true);
  const uint32_t serial = ++registry().last_number;
  settings.name = settings.client_id + "#producer-" + std::to_string(serial);
  auto producer =
      std::make_shared<SharedProducer>(serial, std::move(settings), std::move(net_settings));
  const std::lock_guard lock(registry().mutex);
  return registry().producers[serial] = std::move(producer);
}

std::shared_ptr<SharedProducer> SharedProducer::find(uint32_t number) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().producers.find(number);
  return found == registry().producers.end() ? nullptr : found->second;
}

size_t SharedProducer::running() {
  const std::lock_guard lock(registry().mutex);
  return registry().producers.size();
}

void SharedProducer::begin_process_exit() {
  for (const auto& [number, producer] : running_producers_now()) {
    if (producer->owner_thread_ != std::this_thread::get_id()) producer->begin_drain();
  }
}

void SharedProducer::end_all() {
  const auto producers = running_producers_now();
  for (const auto& [number, producer] : producers) producer->begin_drain();
  for (const auto& [number, producer] : producers) {
    producer->await_drain();
    producer->shut_down(true);
  }
}

void SharedProducer::drain_at_thread_exit() noexcept {
  if (Engine::Access(engine)->context().ending.is_shut_down()) return;
  try {
    for (const auto& [serial, producer] : running_producers_now()) {
      if (producer->owner_thread_ == owner_thread_) producer->begin_drain();
    }
    await_drain();
  } catch (const std::bad_alloc&) {
    Engine::Access(engine)->handle_out_of_memory();
  }
}

void SharedProducer::begin_drain() {
  const Engine::Access producer(engine);
  const Instant deadline = producer->context().now + producer->context().settings.drain_timeout;
  drain_until_ = std::min(drain_until_.load(), deadline);
  producer->begin_drain(kOwner);
}

// The owner's waker belongs to an event loop that has ended, so this polls.
void SharedProducer::await_drain() {
  while (monotonic_now() < drain_until_ && !Engine::Access(engine)->is_drained(kOwner))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void SharedProducer::act_as_adopter(std::string directory) {
  handover_.emplace(std::move(directory), [this] { stop(false); });
}

void SharedProducer::shut_down(bool exiting) {
  if (handover_) handover_->stop();
  stop(exiting);
}

void SharedProducer::stop(bool exiting) {
  engine.stop();
  {
    const Engine::Access producer(engine);
    producer->shut_down(exiting);
    for (const Command& command : producer->poll_commands()) {
      if (const auto* line = std::get_if<Print>(&command))
        print_log_line(producer->context().settings.name, *line);
    }
  }
  const std::lock_guard lock(registry().mutex);
  registry().producers.erase(number);
}

}  // namespace shim
