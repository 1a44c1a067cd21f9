#include "net/sasl/kerberos_library.h"

#ifndef _WIN32
#include <dlfcn.h>
#include <openssl/crypto.h>
#endif

#include <condition_variable>
#include <mutex>

#include "net/threads/process_exit.h"

namespace shim {
namespace {

struct KerberosUsers {
  std::mutex mutex;  // Guards what follows.
  std::condition_variable left;
  int count = 0;
  bool exiting = false;
};

// Never destroyed, as threads outlive the exit handlers.
KerberosUsers& kerberos_users() {
  static KerberosUsers& instance = *new KerberosUsers;
  return instance;
}

const char* kerberos_advice(KerberosLibrary::Error error) {
  constexpr KerberosLibrary::Error kFirstError = -1765328384;  // Up to 127, they are RFC 4120's.
  switch (int64_t{error} - kFirstError) {
    case 6:  // The client is unknown.
      return "; check sasl.kerberos.principal";
    case 7:  // The server is unknown.
      return "; check sasl.kerberos.service.name and the broker's host name";
    case 24:  // Pre-authentication failed.
    case 31:  // The reply does not decrypt.
      return "; the keytab's key may be out of date";
    case 33:   // The ticket is not yet valid.
    case 37:   // The KDC reports clock skew.
    case 148:  // The library reports clock skew.
      return "; check this machine's clock against the KDC's";
    case 181:  // The keytab has no such entry.
      return "; check sasl.kerberos.principal and sasl.kerberos.keytab";
    default:
      return "";
  }
}

#ifdef _WIN32

KerberosLibrary open_kerberos() {
  throw KerberosError("Kerberos (`sasl.mechanisms=GSSAPI`, the default) is not offered on Windows");
}

#else

#ifdef __APPLE__
constexpr const char* kKerberosPackage = "Homebrew's krb5";
#ifdef __aarch64__
constexpr const char* kKerberosFile = "/opt/homebrew/opt/krb5/lib/libgssapi_krb5.dylib";
#else
constexpr const char* kKerberosFile = "/usr/local/opt/krb5/lib/libgssapi_krb5.dylib";
#endif
#else
constexpr const char* kKerberosPackage =
    "libgssapi-krb5-2 (Debian, Ubuntu) or krb5-libs (Red Hat, Alpine)";
constexpr const char* kKerberosFile = "libgssapi_krb5.so.2";
#endif

// Waits briefly at exit for threads to leave the library. A thread that stays longer is waiting for
// a KDC, and is unlikely to wake before the process ends.
void await_kerberos_users() {
  KerberosUsers& users = kerberos_users();
  std::unique_lock lock(users.mutex);
  users.exiting = true;
  users.left.wait_for(lock, std::chrono::milliseconds(500), [&] { return users.count == 0; });
}

[[noreturn]] void refuse_kerberos(const std::string& reason) {
  throw KerberosError(
      std::string(
          "Kerberos (`sasl.mechanisms=GSSAPI`, the default) needs MIT's library: install ") +
      kKerberosPackage + ". " + reason);
}

// Some Kerberos builds link their own OpenSSL, and Node exports the same symbols. RTLD_DEEPBIND
// makes Kerberos use its own OpenSSL. But it also makes Kerberos bypass a preloaded allocator,
// which the C library still uses.
int deep_binding() {
#ifdef __GLIBC__
  void* libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
  if (dlsym(libc, "malloc") == dlsym(RTLD_DEFAULT, "malloc")) return RTLD_DEEPBIND;
#endif
  return 0;
}

auto find_openssl_version(void* file) {
  return reinterpret_cast<decltype(&OpenSSL_version_num)>(dlsym(file, "OpenSSL_version_num"));
}

// Only the OpenSSL that the host exports can clash with Kerberos's. Bun and Deno export none, and
// neither does a standalone binary.
void settle_second_openssl(void* file, [[maybe_unused]] bool is_bound_deeply) {
  const auto version = find_openssl_version(file);
  const auto host_version = find_openssl_version(RTLD_DEFAULT);
  if (version == nullptr || version == host_version) return;
#ifndef __APPLE__  // There, each name is bound to the library that it was linked against.
  constexpr int kMajorShift = 28;
  const bool is_bound_to_host = !is_bound_deeply && host_version != nullptr;
  if (is_bound_to_host && version() >> kMajorShift != host_version() >> kMajorShift) {
    throw KerberosError(std::string(kKerberosFile) +
                        " needs another major version of OpenSSL than Node's, and the two can be "
                        "kept apart only with glibc and no preloaded allocator");
  }
  if (is_bound_to_host) return;
#endif
  // The exit handler of Kerberos's OpenSSL would run before ours, while threads still use that
  // OpenSSL.
  const auto init =
      reinterpret_cast<decltype(&OPENSSL_init_crypto)>(dlsym(file, "OPENSSL_init_crypto"));
  if (init != nullptr) init(OPENSSL_INIT_NO_ATEXIT, nullptr);
}

template <class Pointer>
void find_kerberos_symbol(void* file, const char* name, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(file, name));
  if (pointer == nullptr) refuse_kerberos(std::string(kKerberosFile) + " lacks " + name);
}

KerberosLibrary open_kerberos() {
  const int binding = deep_binding();
  void* file = dlopen(kKerberosFile, RTLD_NOW | RTLD_LOCAL | binding);
  if (file == nullptr) refuse_kerberos(dlerror());  // NOLINT(concurrency-mt-unsafe): per thread.
  settle_second_openssl(file, binding != 0);
  KerberosLibrary library{};
#define SHIM_FIND(name) find_kerberos_symbol(file, #name, library.name)
  SHIM_FIND(krb5_init_context);
  SHIM_FIND(krb5_free_context);
  SHIM_FIND(krb5_get_error_message);
  SHIM_FIND(krb5_free_error_message);
  SHIM_FIND(krb5_get_time_offsets);
  SHIM_FIND(krb5_parse_name);
  SHIM_FIND(krb5_unparse_name);
  SHIM_FIND(krb5_free_unparsed_name);
  SHIM_FIND(krb5_free_principal);
  SHIM_FIND(krb5_kt_resolve);
  SHIM_FIND(krb5_kt_client_default);
  SHIM_FIND(krb5_kt_have_content);
  SHIM_FIND(krb5_kt_next_entry);
  SHIM_FIND(krb5_free_keytab_entry_contents);
  SHIM_FIND(krb5_copy_principal);
  SHIM_FIND(krb5_kt_start_seq_get);
  SHIM_FIND(krb5_kt_end_seq_get);
  SHIM_FIND(krb5_kt_close);
  SHIM_FIND(krb5_cc_default);
  SHIM_FIND(krb5_cc_cache_match);
  SHIM_FIND(krb5_cc_new_unique);
  SHIM_FIND(krb5_cc_initialize);
  SHIM_FIND(krb5_cc_get_principal);
  SHIM_FIND(krb5_cc_copy_creds);
  SHIM_FIND(krb5_cc_store_cred);
  SHIM_FIND(krb5_cc_close);
  SHIM_FIND(krb5_cc_destroy);
  SHIM_FIND(krb5_get_init_creds_opt_alloc);
  SHIM_FIND(krb5_get_init_creds_opt_set_out_ccache);
  SHIM_FIND(krb5_get_init_creds_opt_free);
  SHIM_FIND(krb5_get_init_creds_keytab);
  SHIM_FIND(krb5_get_renewed_creds);
  SHIM_FIND(krb5_free_cred_contents);
  SHIM_FIND(GSS_C_NT_HOSTBASED_SERVICE);
  SHIM_FIND(gss_mech_krb5);
  SHIM_FIND(gss_krb5_import_cred);
  SHIM_FIND(gss_inquire_cred);
  SHIM_FIND(gss_release_cred);
  SHIM_FIND(gss_import_name);
  SHIM_FIND(gss_release_name);
  SHIM_FIND(gss_init_sec_context);
  SHIM_FIND(gss_delete_sec_context);
  SHIM_FIND(gss_unwrap);
  SHIM_FIND(gss_wrap);
  SHIM_FIND(gss_display_status);
  SHIM_FIND(gss_release_buffer);
#undef SHIM_FIND
  at_process_exit(await_kerberos_users);
  return library;
}

#endif

}  // namespace

const KerberosLibrary& KerberosLibrary::load() {
  static const KerberosLibrary library = open_kerberos();
  return library;
}

std::string KerberosLibrary::take(GssBuffer& buffer) const {
  std::string bytes(std::string_view(static_cast<const char*>(buffer.value), buffer.length));
  Status minor = 0;
  gss_release_buffer(&minor, &buffer);
  return bytes;
}

void KerberosLibrary::check(Handle context, Error error) const {
  if (error == 0) return;
  const char* words = krb5_get_error_message(context, error);
  const std::string text = words;
  krb5_free_error_message(context, words);
  throw KerberosError(text + kerberos_advice(error));
}

void KerberosLibrary::check_gss(Status major, Status minor) const {
  if (major == 0 || major == kContinueNeeded) return;
  constexpr int kMajor = 1;
  constexpr int kMinor = 2;
  const auto words_for = [this](Status status, int type) {
    Status ignored = 0;
    uint32_t more = 0;
    GssBuffer words;
    gss_display_status(&ignored, status, type, nullptr, &more, &words);
    return take(words);
  };
  // GSS_S_FAILURE is the only major status that says nothing, so the minor status must explain it.
  constexpr Status kFailure = 13 << 16;
  throw KerberosError((major == kFailure ? words_for(minor, kMinor) : words_for(major, kMajor)) +
                      kerberos_advice(static_cast<Error>(minor)));
}

KerberosUse::KerberosUse() {
  const std::lock_guard lock(kerberos_users().mutex);
  allowed_ = !kerberos_users().exiting;
  kerberos_users().count++;
}

KerberosUse::~KerberosUse() {
  const std::lock_guard lock(kerberos_users().mutex);
  if (--kerberos_users().count == 0) kerberos_users().left.notify_all();
}

}  // namespace shim
