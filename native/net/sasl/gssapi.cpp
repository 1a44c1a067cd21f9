#include "net/sasl/gssapi.h"

#include <cstdlib>
#include <utility>

namespace shim {
namespace {

constexpr const char* kKinitAdvice =
    "; run kinit, or name a readable keytab in sasl.kerberos.keytab or KRB5_CLIENT_KTNAME";

class GssapiExchange final : public SaslExchange {
 public:
  GssapiExchange(const KerberosOptions& options, TicketCache::Ptr tickets)
      : service_(options.service), host_(options.service_host), tickets_(std::move(tickets)) {}

  ~GssapiExchange() override {
    const KerberosUse use;
    if (!use) return;
    Status minor = 0;
    if (session_ != nullptr) library_.gss_delete_sec_context(&minor, &session_, nullptr);
    if (target_ != nullptr) library_.gss_release_name(&minor, &target_);
    if (credential_ != nullptr) library_.gss_release_cred(&minor, &credential_);
  }

  KdcAnswer fetch_service_ticket(const std::string& host) override {
    const KerberosUse use;
    if (!use) return {"the process is ending"};
    if (host_.empty()) host_ = host;
    try {
      const std::string target = service_ + "@" + host_;
      GssBuffer name = view_of(target);
      Status minor = 0;
      const Status major =
          library_.gss_import_name(&minor, &name, *library_.GSS_C_NT_HOSTBASED_SERVICE, &target_);
      library_.check_gss(major, minor);
      credential_ = tickets_->new_credential();
      first_message_ = establish({});
      return {};
    } catch (const KerberosError& error) {
      return {"no ticket for " + service_ + "/" + host_ + ": " + error.what()};
    }
  }

  std::string first_message() override { return first_message_; }

  // None of these steps needs the KDC.
  Step answer(std::string_view challenge) override {
    if (stage_ == Stage::Finished) return {Step::Kind::Done, ""};
    try {
      if (challenge.empty()) throw KerberosError("its answer is empty");
      return {Step::Kind::Send,
              stage_ == Stage::Establishing ? establish(challenge) : decline_layers(challenge)};
    } catch (const KerberosError& error) {
      return {Step::Kind::Failed,
              "the broker has not proved to be " + service_ + "/" + host_ + ": " + error.what()};
    }
  }

  // Kafka refuses a Kerberos login with the same text for every cause, or just disconnects.
  std::string refusal_advice() const override {
    constexpr int32_t kToleratedSeconds = 300;  // Kerberos's default.
    if (const int64_t skew = tickets_->clock_skew_seconds(); std::abs(skew) > kToleratedSeconds)
      return "; there is a clock skew of " + std::to_string(std::abs(skew)) +
             " s between this machine and the KDC";
    return "; check that the broker runs as " + service_ + "/" + host_ +
           " (sasl.kerberos.service.name) with a current key, that it accepts " +
           tickets_->principal() + ", and that there is no clock skew";
  }

 private:
  using Status = KerberosLibrary::Status;
  using GssBuffer = KerberosLibrary::GssBuffer;

  enum class Stage : uint8_t { Establishing, ChoosingLayer, Finished };

  static GssBuffer view_of(std::string_view bytes) {
    return {bytes.size(), const_cast<char*>(bytes.data())};
  }

  std::string establish(std::string_view challenge) {
    constexpr uint32_t kMutual = 2;
    constexpr uint32_t kSequence = 8;
    constexpr uint32_t kIntegrity = 32;
    GssBuffer in = view_of(challenge);
    GssBuffer out;
    Status minor = 0;
    const Status major = library_.gss_init_sec_context(
        &minor, credential_, &session_, target_, *library_.gss_mech_krb5,
        kMutual | kSequence | kIntegrity, 0, nullptr, &in, nullptr, &out, nullptr, nullptr);
    std::string token = library_.take(out);
    library_.check_gss(major, minor);
    if (major != KerberosLibrary::kContinueNeeded) stage_ = Stage::ChoosingLayer;
    return token;
  }

  // The broker offers to sign or encrypt what follows. Kafka leaves that to TLS.
  std::string decline_layers(std::string_view challenge) {
    constexpr std::string_view kNoLayer{"\1\0\0\0", 4};
    GssBuffer in = view_of(challenge);
    GssBuffer out;
    Status minor = 0;
    Status major = library_.gss_unwrap(&minor, session_, &in, &out, nullptr, nullptr);
    const std::string offer = library_.take(out);
    library_.check_gss(major, minor);
    if (offer.size() != kNoLayer.size() || (offer[0] & kNoLayer[0]) == 0)
      throw KerberosError("it demands a SASL security layer, which is not offered");
    in = view_of(kNoLayer);
    major = library_.gss_wrap(&minor, session_, 0, 0, &in, nullptr, &out);
    library_.check_gss(major, minor);
    stage_ = Stage::Finished;
    return library_.take(out);
  }

  const KerberosLibrary& library_ = KerberosLibrary::load();
  std::string service_;
  std::string host_;
  TicketCache::Ptr tickets_;
  KerberosLibrary::Handle credential_ = nullptr;
  KerberosLibrary::Handle target_ = nullptr;
  KerberosLibrary::Handle session_ = nullptr;
  std::string first_message_;
  Stage stage_ = Stage::Establishing;
};

}  // namespace

Gssapi::Gssapi(KerberosOptions options) : options_(std::move(options)) { KerberosLibrary::load(); }

TicketCache::Ptr Gssapi::current_tickets() {
  const std::lock_guard lock(mutex_);
  return tickets_;
}

void Gssapi::hold(TicketCache::Ptr tickets) {
  const std::lock_guard lock(mutex_);
  tickets_.swap(tickets);
}

// No login begins before a renewal has given a ticket.
std::unique_ptr<SaslExchange> Gssapi::begin(const Login& /*login*/) {
  return std::make_unique<GssapiExchange>(options_, current_tickets());
}

KdcAnswer Gssapi::renew_ticket() {
  const KerberosUse use;
  if (!use) return {"the process is ending"};
  KdcAnswer answer;
  try {
    options_.keytab.empty() ? renew_without_named_keytab()
                            : hold(TicketCache::from_keytab(options_.principal, options_.keytab));
  } catch (const KerberosError& error) {
    answer.problem = error.what();
  }
  const TicketCache::Ptr tickets = current_tickets();
  if (!tickets) return answer;
  answer.principal = tickets->principal();
  answer.lifetime = tickets->time_left();
  if (answer.lifetime == 0 && answer.problem.empty()) {
    answer.problem =
        "the ticket of " + answer.principal + " has expired" +
        (options_.keytab.empty() && !uses_client_keytab_ ? kKinitAdvice
                                                         : " already; check for a clock skew");
  }
  return answer;
}

// As in other programs that use MIT's library, the client keytab stands in where the user's cache
// has no valid ticket. It is asked for the cache's principal, so that the producer keeps its name.
void Gssapi::renew_without_named_keytab() {
  if (!TicketCache::client_keytab_has_keys()) return renew_from_users_cache();
  if (!uses_client_keytab_ && has_ticket_from_users_cache()) return;
  const TicketCache::Ptr ours = current_tickets();
  try {
    hold(TicketCache::from_client_keytab(ours ? ours->principal() : options_.principal));
    uses_client_keytab_ = true;
  } catch (const KerberosError&) {
    uses_client_keytab_ = false;  // The next try sees whether kinit has been run.
    throw;
  }
}

bool Gssapi::has_ticket_from_users_cache() {
  try {
    renew_from_users_cache();
  } catch (const KerberosError&) {
    return false;
  }
  const TicketCache::Ptr tickets = current_tickets();
  return tickets && tickets->time_left() > 0;
}

// Takes the user's ticket if it is newer than our copy, and otherwise renews our copy. The user's
// cache is
// only read, as other programs share it.
void Gssapi::renew_from_users_cache() {
  const TicketCache::Ptr ours = current_tickets();
  const Micros left = ours ? ours->time_left() : 0;
  try {
    const TicketCache::Ptr users = TicketCache::from_users_cache(options_.principal);
    const Micros users_left = users->time_left();
    if (users_left >= left) hold(users);
    if (users_left > left || left == 0) return;
  } catch (const KerberosError& error) {
    if (left == 0) throw KerberosError(error.what() + std::string(kKinitAdvice));
  }
  if (!options_.renews) return;
  try {
    const TicketCache::Ptr before = current_tickets();
    const TicketCache::Ptr after = before->renewed();
    hold(after);
    if (const Micros old_left = before->time_left(); after->time_left() <= old_left)
      throw KerberosError("the KDC extends it no further");
  } catch (const KerberosError& error) {
    throw KerberosError(error.what() + std::string(kKinitAdvice));
  }
}

}  // namespace shim
