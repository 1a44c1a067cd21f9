// MIT Kerberos, loaded when a producer first asks for it. The build needs none of its headers: what
// we call is declared here, and of each type only the fields that we read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace shim {

class KerberosError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct KerberosLibrary {
  using Handle = void*;
  using Status = uint32_t;  // GSSAPI's.
  using Error = int32_t;    // Kerberos's own.

  struct GssBuffer {
    size_t length = 0;
    void* value = nullptr;
  };

  // Room for a `krb5_creds`, which has 120 bytes.
  struct Creds {
    void* room[32] = {};
  };

  // A `krb5_keytab_entry`, which has 48 bytes.
  struct KeytabEntry {
    int32_t magic = 0;
    Handle principal = nullptr;
    void* room[14] = {};
  };

  static constexpr Status kContinueNeeded = 1;

  // Throws a `KerberosError` that names the package. It is never unloaded.
  static const KerberosLibrary& load();

  // Frees the buffer.
  std::string take(GssBuffer& buffer) const;

  // Each throws a `KerberosError` for a failure, with the library's words and what to check.
  void check(Handle context, Error error) const;
  void check_gss(Status major, Status minor) const;

  Error (*krb5_init_context)(Handle* context);
  void (*krb5_free_context)(Handle context);
  const char* (*krb5_get_error_message)(Handle context, Error);
  void (*krb5_free_error_message)(Handle context, const char*);
  Error (*krb5_get_time_offsets)(Handle context, int32_t* seconds, int32_t* microseconds);
  Error (*krb5_parse_name)(Handle context, const char*, Handle* principal);
  Error (*krb5_unparse_name)(Handle context, Handle principal, char**);
  void (*krb5_free_unparsed_name)(Handle context, char*);
  void (*krb5_free_principal)(Handle context, Handle principal);
  Error (*krb5_kt_resolve)(Handle context, const char*, Handle* keytab);
  Error (*krb5_kt_client_default)(Handle context, Handle* keytab);
  Error (*krb5_kt_have_content)(Handle context, Handle keytab);
  Error (*krb5_kt_next_entry)(Handle context, Handle keytab, KeytabEntry*, Handle* cursor);
  Error (*krb5_free_keytab_entry_contents)(Handle context, KeytabEntry*);
  Error (*krb5_copy_principal)(Handle context, Handle principal, Handle* copy);
  Error (*krb5_kt_start_seq_get)(Handle context, Handle keytab, Handle* cursor);
  Error (*krb5_kt_end_seq_get)(Handle context, Handle keytab, Handle* cursor);
  Error (*krb5_kt_close)(Handle context, Handle keytab);
  Error (*krb5_cc_default)(Handle context, Handle* cache);
  Error (*krb5_cc_cache_match)(Handle context, Handle principal, Handle* cache);
  Error (*krb5_cc_new_unique)(Handle context, const char* type, const char* hint, Handle* cache);
  Error (*krb5_cc_initialize)(Handle context, Handle cache, Handle principal);
  Error (*krb5_cc_get_principal)(Handle context, Handle cache, Handle* principal);
  Error (*krb5_cc_copy_creds)(Handle context, Handle from, Handle to);
  Error (*krb5_cc_store_cred)(Handle context, Handle cache, Creds*);
  Error (*krb5_cc_close)(Handle context, Handle cache);
  Error (*krb5_cc_destroy)(Handle context, Handle cache);
  Error (*krb5_get_init_creds_opt_alloc)(Handle context, Handle* options);
  Error (*krb5_get_init_creds_opt_set_out_ccache)(Handle context, Handle options, Handle cache);
  void (*krb5_get_init_creds_opt_free)(Handle context, Handle options);
  Error (*krb5_get_init_creds_keytab)(Handle context, Creds*, Handle principal, Handle keytab,
                                      int32_t start, const char* service, Handle options);
  Error (*krb5_get_renewed_creds)(Handle context, Creds*, Handle principal, Handle cache,
                                  const char* service);
  void (*krb5_free_cred_contents)(Handle context, Creds*);

  const Handle* GSS_C_NT_HOSTBASED_SERVICE;
  const Handle* gss_mech_krb5;
  Status (*gss_krb5_import_cred)(Status* minor, Handle cache, Handle principal, Handle keytab,
                                 Handle* credential);
  Status (*gss_inquire_cred)(Status* minor, Handle credential, Handle* name, uint32_t* seconds,
                             int* usage, Handle* mechanisms);
  Status (*gss_release_cred)(Status* minor, Handle* credential);
  Status (*gss_import_name)(Status* minor, GssBuffer*, Handle type, Handle* name);
  Status (*gss_release_name)(Status* minor, Handle* name);
  Status (*gss_init_sec_context)(Status* minor, Handle credential, Handle* session, Handle target,
                                 Handle mechanism, uint32_t flags, uint32_t seconds,
                                 Handle bindings, GssBuffer* in, Handle* actual_mechanism,
                                 GssBuffer* out, uint32_t* actual_flags, uint32_t* actual_seconds);
  Status (*gss_delete_sec_context)(Status* minor, Handle* session, GssBuffer* out);
  Status (*gss_unwrap)(Status* minor, Handle session, GssBuffer* in, GssBuffer* out, int* encrypted,
                       uint32_t* quality);
  Status (*gss_wrap)(Status* minor, Handle session, int encrypt, uint32_t quality, GssBuffer* in,
                     int* encrypted, GssBuffer* out);
  Status (*gss_display_status)(Status* minor, Status, int type, Handle mechanism, uint32_t* more,
                               GssBuffer* out);
  Status (*gss_release_buffer)(Status* minor, GssBuffer*);
};

// A detached thread holds a KerberosUse while it is in the library. The library cleans up at exit
// and aborts if it is used afterwards, so the exit waits briefly for every KerberosUse to end. A
// KerberosUse that is made after that converts to false.
class KerberosUse {
 public:
  KerberosUse();
  KerberosUse(const KerberosUse&) = delete;
  KerberosUse& operator=(const KerberosUse&) = delete;
  ~KerberosUse();

  explicit operator bool() const { return allowed_; }

 private:
  bool allowed_;
};

}  // namespace shim
