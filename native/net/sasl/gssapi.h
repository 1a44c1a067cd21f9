#pragma once

#include <atomic>
#include <mutex>

#include "net/sasl/ticket_cache.h"
#include "runtime/sasl.h"

namespace shim {

struct KerberosOptions {
  std::string service;
  std::string service_host;  // Empty to use each broker's host name.
  std::string principal;     // Empty to use the principal of the user's default cache.
  std::string keytab;        // Empty to use the user's cache and the client keytab.
  bool renews = true;        // Whether a ticket from the user's cache is renewed.
};

// SASL's name for Kerberos: RFC 4752.
class Gssapi final : public SaslMechanism {
 public:
  // Throws a `KerberosError` if the system lacks the library.
  explicit Gssapi(KerberosOptions options);

  std::string name() const override { return "GSSAPI"; }
  bool uses_tickets() const override { return true; }
  KdcAnswer renew_ticket() override;
  std::unique_ptr<SaslExchange> begin(const Login& login) override;

 private:
  TicketCache::Ptr current_tickets();
  void hold(TicketCache::Ptr tickets);
  void renew_without_named_keytab();
  bool has_ticket_from_users_cache();
  void renew_from_users_cache();

  const KerberosOptions options_;
  std::mutex mutex_;  // Guards `tickets_`, and is never held inside the library.
  TicketCache::Ptr tickets_;
  std::atomic<bool> uses_client_keytab_ = false;
};

}  // namespace shim
