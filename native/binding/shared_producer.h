#pragma once

#include <memory>

#include "net/engine.h"

namespace shim {

// A producer as the handles of all threads hold it, listed so that workers can attach to it and
// so that the process never exits under its threads.
class SharedProducer {
 public:
  static std::shared_ptr<SharedProducer> create(Settings settings, NetSettings net_settings);

  // Null if there is none, or it has been shut down.
  static std::shared_ptr<SharedProducer> find(uint32_t number);

  // How many have not been shut down.
  static size_t running();

  SharedProducer(uint32_t serial, Settings settings, NetSettings net_settings)
      : number(serial), engine(std::move(settings), std::move(net_settings)) {}

  // Stops the engine and fails what is left, with a warning. `exiting` means that no callback can
  // run any more. Only the first call acts.
  void shut_down(bool exiting);

  const uint32_t number;
  Engine engine;
};

}  // namespace shim
