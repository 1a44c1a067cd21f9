#pragma once

#include <memory>
#include <thread>

#include "net/disk/handover_watch.h"
#include "net/engine.h"

namespace shim {

// A producer that the handles of all threads share. Running producers are listed, so that workers
// can attach, and so that the process never exits while a producer's threads run.
class SharedProducer {
 public:
  static std::shared_ptr<SharedProducer> create(Settings settings, NetSettings net_settings);

  // Null if there is none, or it has been shut down.
  static std::shared_ptr<SharedProducer> find(uint32_t number);

  // How many producers have not been shut down.
  static size_t running();

  // Starts the drain of every producer that a worker owns. Node ends workers one after another, and
  // their drains would otherwise add up.
  static void begin_process_exit();

  // For the very end of the process, which runs no cleanup hook after `process.exit()`.
  static void end_all();

  SharedProducer(uint32_t serial, Settings settings, NetSettings net_settings)
      : number(serial), engine(std::move(settings), std::move(net_settings)) {}

  // For an owner's thread that can run no more JavaScript. All of the thread's producers start to
  // drain, and the call waits for this producer's drain.
  void drain_at_thread_exit() noexcept;

  // Stops the engine and fails what is left, with a warning. `exiting` means that no callback can
  // run any more. Only the first call acts.
  void shut_down(bool exiting);

  // For a producer that only sends what an ended one left in this directory. It keeps no process
  // alive, and shuts down by itself when another wants the directory.
  void act_as_adopter(std::string directory);
  bool is_adopter() const { return handover_.has_value(); }

  const uint32_t number;
  Engine engine;

 private:
  void begin_drain();
  void await_drain();
  void stop(bool exiting);

  const std::thread::id owner_thread_ = std::this_thread::get_id();
  std::atomic<Instant> drain_until_ = kNever;  // Set only for a drain that no JavaScript waits for.
  std::optional<HandoverWatch> handover_;
};

}  // namespace shim
