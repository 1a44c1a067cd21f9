#include "net/tls/tls_credentials.h"

#include <algorithm>

#include "net/tls/pem.h"
#include "runtime/context.h"

namespace shim {
namespace {

// Positions in `Files` and `Snapshot`.
constexpr size_t kAuthoritiesFile = 0;
constexpr size_t kRevocationsFile = 1;
constexpr size_t kCertificateFile = 2;
constexpr size_t kKeyFile = 3;
constexpr size_t kKeyStoreFile = 4;

}  // namespace

TlsCredentials::Snapshot TlsCredentials::read(const Files& files) {
  Snapshot snapshot;
  std::ranges::transform(files, snapshot.begin(), read_contents);
  return snapshot;
}

TlsCredentials::TlsCredentials(TlsOptions options, const TlsFiles& files)
    : files_{{{"ssl.ca.location", files.authorities, true},
              {"ssl.crl.location", files.revocations},
              {"ssl.certificate.location", files.certificate},
              {"ssl.key.location", files.key},
              {"ssl.keystore.location", files.key_store}}},
      key_password_(files.key_password),
      key_store_password_(files.key_store_password),
      fixed_authorities_(files.authorities.empty() ? "" : options.authorities),
      latest_(read(files_)),
      good_authorities_(latest_[kAuthoritiesFile]),
      good_options_(std::move(options)) {
  for (const Part part : {Part::Authorities, Part::Revocations, Part::Identity})
    load(part, good_options_);
  context_ = std::make_shared<TlsContext>(good_options_);
  // A stream's bytes stay in `latest_`, for a later renewal of the other file of a pair.
  for (size_t i = 0; i < kFileCount; i++) is_read_once_.at(i) = latest_.at(i).is_stream;
}

TlsCredentials::Files TlsCredentials::renewable_files() const {
  Files files = files_;
  for (size_t i = 0; i < kFileCount; i++) {
    if (is_read_once_.at(i)) files.at(i).path.clear();
  }
  return files;
}

bool TlsCredentials::is_renewable() const {
  return std::ranges::any_of(renewable_files(),
                             [](const CredentialFile& file) { return !file.path.empty(); });
}

std::vector<Print> TlsCredentials::renew(Snapshot snapshot) {
  std::array<bool, kFileCount> has_changed{};
  for (size_t i = 0; i < kFileCount; i++) {
    has_changed.at(i) = !is_read_once_.at(i) && snapshot.at(i) != latest_.at(i);
    if (has_changed.at(i)) latest_.at(i) = std::move(snapshot.at(i));
  }
  std::vector<Print> lines;
  if (has_changed[kAuthoritiesFile]) lines.push_back(renew_part(Part::Authorities, "CAs"));
  if (has_changed[kRevocationsFile])
    lines.push_back(renew_part(Part::Revocations, "revocation lists"));
  if (has_changed[kCertificateFile] || has_changed[kKeyFile] || has_changed[kKeyStoreFile])
    lines.push_back(renew_part(Part::Identity, "client certificate and key"));
  return lines;
}

Print TlsCredentials::renew_part(Part part, const std::string& name) {
  try {
    TlsOptions options = good_options_;
    load(part, options);
    context_ = std::make_shared<TlsContext>(options);
    good_options_ = std::move(options);
    if (part == Part::Authorities) good_authorities_ = latest_[kAuthoritiesFile];
    return {kLogInfo, "RENEWAL", "New connections use the renewed " + name};
  } catch (const TlsError& error) {
    return {kLogWarning, "RENEWAL",
            "New connections keep the last good " + name + ": " + error.what()};
  }
}

void TlsCredentials::load(Part part, TlsOptions& options) const {
  if (part == Part::Authorities && is_in_use(kAuthoritiesFile)) {
    options.authorities =
        authorities_in(files_[kAuthoritiesFile], latest_[kAuthoritiesFile], good_authorities_) +
        fixed_authorities_;
  } else if (part == Part::Revocations && is_in_use(kRevocationsFile)) {
    options.revocations = revocations_to_pem(files_[kRevocationsFile].source(),
                                             latest_[kRevocationsFile].checked_bytes());
  } else if (part == Part::Identity) {
    load_identity(options);
  }
}

void TlsCredentials::load_identity(TlsOptions& options) const {
  if (is_in_use(kCertificateFile)) {
    options.chain = certificates_to_pem(files_[kCertificateFile].source(),
                                        latest_[kCertificateFile].checked_bytes());
  }
  if (is_in_use(kKeyFile)) {
    options.key = key_to_pem(files_[kKeyFile].source(), latest_[kKeyFile].checked_bytes(),
                             key_password_, "ssl.key.password");
  }
  if (!is_in_use(kKeyStoreFile)) return;
  const std::string source = files_[kKeyStoreFile].source();
  const Pkcs12Contents store =
      key_store_to_pem(source, latest_[kKeyStoreFile].checked_bytes(), key_store_password_);
  if (store.key.empty() || store.certificate.empty())
    throw TlsError(source + " holds no private key with its certificate");
  options.chain = store.certificate + store.others;
  options.key = store.key;
}

}  // namespace shim
