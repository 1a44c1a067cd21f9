#include "net/sockets/resolver.h"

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

void Resolver::resolve(Connect target, int family) {
  const ConnectionId connection = target.connection;
  if (sockaddr_storage literal{}; parse_literal(target, family, literal)) {
    return lookups_.post({connection, {literal}, ""});
  }
  lookups_.run(
      [lookup = lookup_, target = std::move(target), family] {
        Resolution answer = lookup(target, family);
        answer.connection = target.connection;
        return answer;
      },
      [connection](const char* reason) { return Resolution{connection, {}, reason}; });
}

}  // namespace shim
