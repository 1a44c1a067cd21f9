#pragma once

#include <uv.h>

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/command.h"

namespace shim {

struct Resolution {
  ConnectionId connection = 0;
  std::vector<sockaddr_storage> addresses;
  std::string error;  // Set if there are no addresses.
};

// Looks names up afresh each time, on threads that nobody waits for: a lookup cannot be cancelled,
// and libuv's own would queue behind the application's work in Node's shared pool.
class Resolver {
 public:
  using Lookup = std::function<Resolution(const Connect& target, int family)>;

  static Resolution system_lookup(const Connect& target, int family);

  // `on_answer` runs on any thread, and never after the destructor.
  Resolver(Lookup lookup, std::function<void()> on_answer);
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;
  ~Resolver() { stop(); }

  void resolve(Connect target, int family);
  std::vector<Resolution> take_answers();
  void stop();

 private:
  struct Shared {
    Lookup lookup;
    std::mutex mutex;  // Guards what follows.
    std::function<void()> on_answer;
    std::vector<Resolution> answers;

    void post(ConnectionId connection, Resolution answer);
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace shim
