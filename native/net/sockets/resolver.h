#pragma once

#include <uv.h>

#include <functional>
#include <string>
#include <vector>

#include "net/threads/detached_calls.h"
#include "runtime/command.h"

namespace shim {

struct Resolution {
  ConnectionId connection = 0;
  std::vector<sockaddr_storage> addresses;
  std::string error;  // Set if there are no addresses.
};

// Looks names up afresh each time, on detached threads: a lookup cannot be cancelled, and libuv's
// resolver would queue behind the application's work in Node's shared pool.
class Resolver {
 public:
  using Lookup = std::function<Resolution(const Connect& target, int family)>;

  static Resolution system_lookup(const Connect& target, int family);

  // `on_answer` runs on any thread, and never after the destructor.
  Resolver(Lookup lookup, std::function<void()> on_answer)
      : lookup_(std::move(lookup)), lookups_(std::move(on_answer)) {}

  void resolve(Connect target, int family);
  std::vector<Resolution> take_answers() { return lookups_.take_answers(); }
  void stop() { lookups_.stop(); }

 private:
  Lookup lookup_;
  DetachedCalls<Resolution> lookups_;
};

}  // namespace shim
