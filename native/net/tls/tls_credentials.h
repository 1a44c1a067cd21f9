#pragma once

#include <array>
#include <memory>
#include <vector>

#include "net/tls/credential_file.h"
#include "net/tls/tls_context.h"
#include "runtime/command.h"

namespace shim {

// The paths that the `ssl.*.location` properties give. An empty path is not in use.
struct TlsFiles {
  std::string authorities;
  std::string revocations;
  std::string certificate;
  std::string key;
  std::string key_store;

  std::string key_password;
  std::string key_store_password;
};

// Makes a TlsContext from files, and a new context when the files change. The CAs, the revocation
// lists and the client's identity are renewed apart, so one bad file does not hold up the others.
class TlsCredentials {
 public:
  static constexpr size_t kFileCount = 5;
  using Files = std::array<CredentialFile, kFileCount>;
  using Snapshot = std::array<FileContents, kFileCount>;

  static Snapshot read(const Files& files);

  // Reads the files. `options` has the PEM text that comes from no file. Throws TlsError.
  TlsCredentials(TlsOptions options, const TlsFiles& files);

  const std::shared_ptr<const TlsContext>& context() const { return context_; }

  // The files that can be read again.
  Files renewable_files() const;
  bool is_renewable() const;

  // Takes a snapshot of `renewable_files`, and gives a log line for each part that has changed.
  std::vector<Print> renew(Snapshot snapshot);

 private:
  enum class Part : uint8_t { Authorities, Revocations, Identity };

  bool is_in_use(size_t file) const { return !files_.at(file).path.empty(); }
  void load(Part part, TlsOptions& options) const;
  void load_identity(TlsOptions& options) const;
  Print renew_part(Part part, const std::string& name);

  Files files_;
  std::array<bool, kFileCount> is_read_once_{};
  std::string key_password_;
  std::string key_store_password_;
  std::string fixed_authorities_;  // Trusted beside those in the files.

  Snapshot latest_;
  FileContents good_authorities_;
  TlsOptions good_options_;  // Those of `context_`.
  std::shared_ptr<const TlsContext> context_;
};

}  // namespace shim
