#pragma once

#include <cstddef>
#include <memory>

namespace shim {

class TlsCredentials;

// The properties that the sockets honour.
struct NetSettings {
  size_t receive_bytes_max = 0;
  int send_buffer_bytes = 0;  // 0 leaves the system's choice.
  int receive_buffer_bytes = 0;
  bool keepalive = false;
  bool no_delay = false;
  int address_family = 0;               // AF_UNSPEC, AF_INET or AF_INET6.
  std::shared_ptr<TlsCredentials> tls;  // Null for plaintext. Only the IO thread uses it.
};

}  // namespace shim
