#include "net/resolver.h"

#include <system_error>
#include <thread>

namespace shim {
namespace {

bool parse_literal(const Connect& target, int family, sockaddr_storage& address) {
  const char* host = target.host.c_str();
  return (family != AF_INET6 &&
          uv_ip4_addr(host, target.port, reinterpret_cast<sockaddr_in*>(&address)) == 0) ||
         (family != AF_INET &&
          uv_ip6_addr(host, target.port, reinterpret_cast<sockaddr_in6*>(&address)) == 0);
}

}  // namespace

Resolution Resolver::system_lookup(const Connect& target, int family) {
  addrinfo hints{};
  hints.ai_family = family;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  Resolution answer;
  const int status =
      getaddrinfo(target.host.c_str(), std::to_string(target.port).c_str(), &hints, &found);
  if (status != 0) {
    answer.error = gai_strerror(status);
    return answer;
  }
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    std::memcpy(&answer.addresses.emplace_back(), entry->ai_addr, entry->ai_addrlen);
  }
  freeaddrinfo(found);
  return answer;
}

Resolver::Resolver(Lookup lookup, std::function<void()> on_answer) {
  shared_->lookup = std::move(lookup);
  shared_->on_answer = std::move(on_answer);
}

void Resolver::Shared::post(ConnectionId connection, Resolution answer) {
  answer.connection = connection;
  const std::lock_guard lock(mutex);
  if (!on_answer) return;
  answers.push_back(std::move(answer));
  on_answer();
}

void Resolver::resolve(Connect target, int family) {
  const ConnectionId connection = target.connection;
  if (sockaddr_storage literal{}; parse_literal(target, family, literal)) {
    return shared_->post(connection, {connection, {literal}, ""});
  }
  try {
    std::thread([shared = shared_, target = std::move(target), family] {
      try {
        shared->post(target.connection, shared->lookup(target, family));
      } catch (const std::bad_alloc&) {
        return;  // The attempt times out, and another follows.
      }
    }).detach();
  } catch (const std::system_error& error) {
    shared_->post(connection, {connection, {}, error.what()});
  }
}

std::vector<Resolution> Resolver::take_answers() {
  const std::lock_guard lock(shared_->mutex);
  return std::exchange(shared_->answers, {});
}

void Resolver::stop() {
  const std::lock_guard lock(shared_->mutex);
  shared_->on_answer = nullptr;
}

}  // namespace shim
