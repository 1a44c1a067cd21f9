#include "net/sasl/ticket_cache.h"

namespace shim {
namespace {

// One of the library's objects, for the length of a call.
template <class Release>
class KerberosObject {
 public:
  KerberosObject(KerberosLibrary::Handle context, Release release)
      : context_(context), release_(release) {}
  KerberosObject(const KerberosObject&) = delete;
  KerberosObject& operator=(const KerberosObject&) = delete;
  ~KerberosObject() {
    if (handle != nullptr) release_(context_, handle);
  }

  KerberosLibrary::Handle handle = nullptr;

 private:
  KerberosLibrary::Handle context_;
  Release release_;
};

}  // namespace

// A new context reads krb5.conf again, so a change there is seen at the next renewal.
TicketCache::TicketCache() {
  check(library_.krb5_init_context(&context_));
  if (library_.krb5_cc_new_unique(context_, "MEMORY", nullptr, &cache_) == 0) return;
  library_.krb5_free_context(context_);
  throw KerberosError("no cache can be made in memory");
}

TicketCache::~TicketCache() {
  const KerberosUse use;
  if (!use) return;
  library_.krb5_cc_destroy(context_, cache_);
  library_.krb5_free_context(context_);
}

TicketCache::Ptr TicketCache::from_keytab(const std::string& principal, const std::string& keytab) {
  auto made = std::make_shared<TicketCache>();
  KerberosObject keys(made->context_, made->library_.krb5_kt_close);
  made->check(made->library_.krb5_kt_resolve(made->context_, keytab.c_str(), &keys.handle));
  made->log_in(principal, keys.handle, "sasl.kerberos.keytab");
  return made;
}

bool TicketCache::client_keytab_has_keys() {
  const TicketCache empty;
  KerberosObject keys(empty.context_, empty.library_.krb5_kt_close);
  return empty.library_.krb5_kt_client_default(empty.context_, &keys.handle) == 0 &&
         empty.library_.krb5_kt_have_content(empty.context_, keys.handle) == 0;
}

TicketCache::Ptr TicketCache::from_client_keytab(const std::string& principal) {
  auto made = std::make_shared<TicketCache>();
  KerberosObject keys(made->context_, made->library_.krb5_kt_close);
  made->check(made->library_.krb5_kt_client_default(made->context_, &keys.handle));
  made->log_in(principal, keys.handle, "the client keytab (KRB5_CLIENT_KTNAME)");
  return made;
}

TicketCache::Ptr TicketCache::from_users_cache(const std::string& principal) {
  auto made = std::make_shared<TicketCache>();
  const KerberosLibrary& library = made->library_;
  auto* context = made->context_;
  KerberosObject client(context, library.krb5_free_principal);
  KerberosObject source(context, library.krb5_cc_close);
  if (principal.empty()) {
    made->check(library.krb5_cc_default(context, &source.handle));
    made->check(library.krb5_cc_get_principal(context, source.handle, &client.handle));
  } else {
    made->check(library.krb5_parse_name(context, principal.c_str(), &client.handle));
    made->check(library.krb5_cc_cache_match(context, client.handle, &source.handle));
  }
  made->check(library.krb5_cc_initialize(context, made->cache_, client.handle));
  made->check(library.krb5_cc_copy_creds(context, source.handle, made->cache_));
  made->note_contents();
  return made;
}

TicketCache::Ptr TicketCache::renewed() const {
  auto made = std::make_shared<TicketCache>();
  auto* context = made->context_;
  KerberosObject client(context, library_.krb5_free_principal);
  made->check(library_.krb5_cc_get_principal(context, cache_, &client.handle));
  made->check(library_.krb5_cc_initialize(context, made->cache_, client.handle));
  KerberosLibrary::Creds ticket;
  made->check(library_.krb5_get_renewed_creds(context, &ticket, client.handle, cache_, nullptr));
  const KerberosLibrary::Error error = library_.krb5_cc_store_cred(context, made->cache_, &ticket);
  library_.krb5_free_cred_contents(context, &ticket);
  made->check(error);
  made->note_contents();
  return made;
}

void TicketCache::log_in(const std::string& principal, KerberosLibrary::Handle keytab,
                         const char* keytab_name) {
  KerberosObject first(context_, library_.krb5_free_principal);
  KerberosObject named(context_, library_.krb5_free_principal);
  KerberosObject options(context_, library_.krb5_get_init_creds_opt_free);
  // Without this read, a missing keytab would be reported as a wrong key.
  first.handle = first_principal(keytab, keytab_name);
  if (!principal.empty())
    check(library_.krb5_parse_name(context_, principal.c_str(), &named.handle));
  check(library_.krb5_get_init_creds_opt_alloc(context_, &options.handle));
  check(library_.krb5_get_init_creds_opt_set_out_ccache(context_, options.handle, cache_));
  KerberosLibrary::Creds ticket;
  check(library_.krb5_get_init_creds_keytab(context_, &ticket,
                                            principal.empty() ? first.handle : named.handle, keytab,
                                            0, nullptr, options.handle));
  library_.krb5_free_cred_contents(context_, &ticket);
  note_contents();
}

// The caller frees the principal.
KerberosLibrary::Handle TicketCache::first_principal(KerberosLibrary::Handle keytab,
                                                     const char* keytab_name) const {
  try {
    KerberosLibrary::Handle cursor = nullptr;
    check(library_.krb5_kt_start_seq_get(context_, keytab, &cursor));
    KerberosLibrary::KeytabEntry entry;
    KerberosLibrary::Error error = library_.krb5_kt_next_entry(context_, keytab, &entry, &cursor);
    library_.krb5_kt_end_seq_get(context_, keytab, &cursor);
    check(error);
    KerberosLibrary::Handle principal = nullptr;
    error = library_.krb5_copy_principal(context_, entry.principal, &principal);
    library_.krb5_free_keytab_entry_contents(context_, &entry);
    check(error);
    return principal;
  } catch (const KerberosError& error) {
    throw KerberosError(keytab_name + std::string(" cannot be read: ") + error.what());
  }
}

void TicketCache::note_contents() {
  KerberosObject client(context_, library_.krb5_free_principal);
  check(library_.krb5_cc_get_principal(context_, cache_, &client.handle));
  char* name = nullptr;
  check(library_.krb5_unparse_name(context_, client.handle, &name));
  principal_ = name;
  library_.krb5_free_unparsed_name(context_, name);
  int32_t microseconds = 0;
  library_.krb5_get_time_offsets(context_, &clock_skew_seconds_, &microseconds);
}

KerberosLibrary::Handle TicketCache::new_credential() const {
  KerberosLibrary::Status minor = 0;
  KerberosLibrary::Handle credential = nullptr;
  const auto major = library_.gss_krb5_import_cred(&minor, cache_, nullptr, nullptr, &credential);
  library_.check_gss(major, minor);
  return credential;
}

Micros TicketCache::time_left() const {
  KerberosLibrary::Status minor = 0;
  KerberosLibrary::Handle credential = nullptr;
  if (library_.gss_krb5_import_cred(&minor, cache_, nullptr, nullptr, &credential) != 0) return 0;
  uint32_t seconds = 0;
  const auto major =
      library_.gss_inquire_cred(&minor, credential, nullptr, &seconds, nullptr, nullptr);
  library_.gss_release_cred(&minor, &credential);
  // The library counts the current second, part of which has passed.
  return major != 0 || seconds == 0 ? 0 : Micros{seconds - 1} * kSecond;
}

}  // namespace shim
