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

// `process.exit()` and uncaught exceptions skip the environment's cleanup hooks.
void shut_down_all() {
  std::unique_lock lock(registry().mutex);
  const auto producers = registry().producers;
  lock.unlock();
  for (const auto& [number, producer] : producers) producer->shut_down(true);
}

}  // namespace

std::shared_ptr<SharedProducer> SharedProducer::create(Settings settings,
                                                       NetSettings net_settings) {
  [[maybe_unused]] static const bool registered = (at_process_exit(shut_down_all), true);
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

void SharedProducer::shut_down(bool exiting) {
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
