// `lib/security/native.ts` documents these exports. Each names a producer by its number, since the
// thread that fetches OIDC tokens has no handle.
#include "binding/exports.h"
#include "binding/shared_producer.h"
#include "net/tls/credential_file.h"
#include "net/tls/openssl_support.h"
#include "net/tls/pem.h"

namespace shim {
namespace {

// About 35 years, so that no sum of instants overflows.
constexpr int64_t kTokenMsMax = int64_t{1} << 40;

// Null if the producer is gone.
template <class Act>
Napi::Value with_producer(Call call, Act act) {
  const auto shared = SharedProducer::find(call[0].As<Napi::Number>());
  if (!shared) return call.Env().Null();
  const double result = act(*Engine::Access(shared->engine));
  return js_number(call, result);
}

Napi::Value set_password(Call call) {
  const Login login{text_at(call, 1), text_at(call, 2), ""};
  return with_producer(call, [&login](Producer& producer) {
    producer.credentials().set_password(login.principal, login.secret);
    return 0.0;
  });
}

Napi::Value set_token(Call call) {
  const Login login{text_at(call, 1), text_at(call, 2), text_at(call, 3)};
  const int64_t expiry_ms = std::max<int64_t>(long_at(call, 4), 0);
  const int64_t left_ms = std::min(expiry_ms - WallClock().milliseconds(0), kTokenMsMax);
  return with_producer(call, [&login, left_ms](Producer& producer) {
    if (left_ms > 0) producer.credentials().set_token(login, left_ms * kMillisecond);
    return static_cast<double>(left_ms);
  });
}

Napi::Value fail_token(Call call) {
  return with_producer(call, [reason = text_at(call, 1)](Producer& producer) {
    producer.credentials().fail_token(reason);
    return 0.0;
  });
}

Napi::Value claim_token_refresh(Call call) {
  return with_producer(call, [](Producer& producer) {
    Credentials& credentials = producer.credentials();
    if (credentials.claim_refresh()) return 0.0;
    return static_cast<double>(credentials.refresh_due() - producer.context().now) / kMillisecond;
  });
}

// Null if no connection waits for the verify callback.
Napi::Value take_certificates(Call call) {
  const auto shared = SharedProducer::find(call[0].As<Napi::Number>());
  if (!shared) return call.Env().Null();
  std::vector<CertificateCheck> checks;
  ConnectionId connection = 0;
  std::string broker_name;
  int32_t broker_id = -1;
  {
    const Engine::Access producer(shared->engine);
    for (Link* link : producer->cluster().links()) {
      checks = link->take_certificates();
      if (checks.empty()) continue;
      connection = link->connection();
      broker_name = link->address().text();
      broker_id = link->broker_id;
      break;
    }
  }
  if (checks.empty()) return call.Env().Null();
  Napi::Array list = Napi::Array::New(call.Env());
  for (const CertificateCheck& check : checks) {
    const auto der = Napi::Buffer<char>::Copy(call.Env(), check.der.data(), check.der.size());
    list.Set(list.Length(), js_tuple(call, check.depth, check.error, check.error_text, der));
  }
  return js_tuple(call, static_cast<double>(connection), broker_name, broker_id, list);
}

void finish_verification(Call call) {
  const auto shared = SharedProducer::find(call[0].As<Napi::Number>());
  if (!shared) return;
  const auto connection = static_cast<ConnectionId>(long_at(call, 1));
  const std::string rejection = text_at(call, 2);
  const Engine::Access producer(shared->engine);
  rejection.empty() ? producer->handle_connected(connection)
                    : producer->handle_closed(connection, {Code::LocalSsl, rejection});
}

void warn_of_renewal(Call call) {
  with_producer(call, [text = text_at(call, 1)](Producer& producer) {
    producer.log({kLogWarning, "RENEWAL", text}, "");
    return 0.0;
  });
}

std::string_view view_at(Call call, size_t at) {
  const auto bytes = call[at].As<Napi::Uint8Array>();
  return {reinterpret_cast<const char*>(bytes.Data()), bytes.ByteLength()};
}

// Gives what `kRead` gives, or throws its TlsError as an Error.
template <auto kRead>
Napi::Value reading(Call call) {
  try {
    return Napi::Value::From(call.Env(), kRead(call));
  } catch (const TlsError& error) {
    throw Napi::Error::New(call.Env(), error.what());
  }
}

Napi::Value read_credential_file(Call call) {
  const FileContents contents = read_contents({text_at(call, 0), text_at(call, 1)});
  const std::string& bytes = contents.checked_bytes();
  return Napi::Buffer<char>::Copy(call.Env(), bytes.data(), bytes.size());
}

std::string read_authorities_at(Call call) {
  const CredentialFile file{text_at(call, 0), text_at(call, 1), true};
  return authorities_in(file, read_contents(file));
}

std::string read_certificates(Call call) {
  return certificates_to_pem(text_at(call, 0), view_at(call, 1));
}

std::string read_key(Call call) {
  return key_to_pem(text_at(call, 0), view_at(call, 1), text_at(call, 2), text_at(call, 3));
}

Napi::Value read_key_store(Call call) {
  const Pkcs12Contents store =
      key_store_to_pem(text_at(call, 0), view_at(call, 1), text_at(call, 2));
  return js_tuple(call, store.key, store.certificate, store.others);
}

}  // namespace

void export_security(Napi::Object exports) {
  export_function<set_password>(exports, "setPassword");
  export_function<set_token>(exports, "setToken");
  export_function<fail_token>(exports, "failToken");
  export_function<claim_token_refresh>(exports, "claimTokenRefresh");
  export_function<take_certificates>(exports, "takeCertificates");
  export_function<finish_verification>(exports, "finishVerification");
  export_function<warn_of_renewal>(exports, "warnOfRenewal");
  export_function<reading<read_credential_file>>(exports, "readCredentialFile");
  export_function<reading<read_authorities_at>>(exports, "readAuthoritiesAt");
  export_function<reading<read_certificates>>(exports, "readCertificates");
  export_function<reading<read_key>>(exports, "readKey");
  export_function<reading<read_key_store>>(exports, "readKeyStore");
}

}  // namespace shim
