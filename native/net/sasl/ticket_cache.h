#pragma once

#include <memory>

#include "net/sasl/kerberos_library.h"
#include "runtime/instant.h"

namespace shim {

// A Kerberos ticket in a cache of its own, in memory, which also stores the service tickets for
// brokers. Once
// made, any threads may share it. Every call needs a `KerberosUse`, and throws `KerberosError`.
class TicketCache {
 public:
  using Ptr = std::shared_ptr<const TicketCache>;

  // Asks the KDC.
  static Ptr from_keytab(const std::string& principal, const std::string& keytab);

  // The client keytab is the one that KRB5_CLIENT_KTNAME or krb5.conf names.
  static bool client_keytab_has_keys();

  // Asks the KDC, for the keytab's first principal if `principal` is empty.
  static Ptr from_client_keytab(const std::string& principal);

  // A copy of the user's cache: the default one, if `principal` is empty.
  static Ptr from_users_cache(const std::string& principal);

  TicketCache();
  TicketCache(const TicketCache&) = delete;
  TicketCache& operator=(const TicketCache&) = delete;
  ~TicketCache();

  // Asks the KDC to extend the ticket.
  Ptr renewed() const;

  const std::string& principal() const { return principal_; }

  // 0 once it has expired. This does not throw.
  Micros time_left() const;

  // How far the KDC's clock was ahead of ours, if the library noted that.
  int32_t clock_skew_seconds() const { return clock_skew_seconds_; }

  // A GSSAPI credential, which the caller releases. The library locks a credential while it waits
  // for the KDC, so each login needs its own.
  KerberosLibrary::Handle new_credential() const;

 private:
  void check(KerberosLibrary::Error error) const { library_.check(context_, error); }
  KerberosLibrary::Handle first_principal(KerberosLibrary::Handle keytab,
                                          const char* keytab_name) const;
  void log_in(const std::string& principal, KerberosLibrary::Handle keytab,
              const char* keytab_name);
  void note_contents();

  const KerberosLibrary& library_ = KerberosLibrary::load();
  KerberosLibrary::Handle context_ = nullptr;  // Not for sharing: used only to make and to destroy.
  KerberosLibrary::Handle cache_ = nullptr;
  std::string principal_;
  int32_t clock_skew_seconds_ = 0;
};

}  // namespace shim
