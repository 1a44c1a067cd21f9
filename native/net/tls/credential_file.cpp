#include "net/tls/credential_file.h"

#include <array>
#include <set>

#include "net/file_call.h"
#include "net/tls/openssl_support.h"
#include "net/tls/pem.h"

namespace shim {
namespace {

constexpr size_t kCredentialBytesMax = size_t{16} << 20;

int check_read(const CredentialFile& file, int result) {
  if (result >= 0) return result;
  std::array<char, 128> cause{};
  uv_strerror_r(result, cause.data(), cause.size());
  throw TlsError(file.source() + " cannot be read: " + cause.data());
}

bool has_file_type(const FileCall& stat, uint64_t type) {
  return stat.result >= 0 && (stat.request.statbuf.st_mode & S_IFMT) == type;
}

// Reads by count rather than by the file's size, which a pipe or a device does not have.
std::string read_whole_file(const CredentialFile& file) {
  const uv_file descriptor =
      check_read(file, FileCall(uv_fs_open, file.path.c_str(), UV_FS_O_RDONLY, 0).result);
  const auto close = [](const uv_file* open) { const FileCall call(uv_fs_close, *open); };
  const std::unique_ptr<const uv_file, decltype(close)> closer(&descriptor, close);
  std::string bytes;
  std::array<char, 16384> room{};
  const uv_buf_t buffer = uv_buf_init(room.data(), static_cast<unsigned>(room.size()));
  while (const int count =
             check_read(file, FileCall(uv_fs_read, descriptor, &buffer, 1U, -1).result)) {
    bytes.append(room.data(), static_cast<size_t>(count));
    if (bytes.size() > kCredentialBytesMax)
      throw TlsError(file.source() + " names a file of more than 16 MiB");
  }
  return bytes;
}

// A file that cannot be read, such as another user's key, only means less trust.
std::vector<std::string> certificates_if_readable(const CredentialFile& file) {
  try {
    return find_certificates(file.source(), read_whole_file(file));
  } catch (const TlsError&) {
    return {};
  }
}

auto read_certificate_folder(const CredentialFile& folder) {
  FileCall listing(uv_fs_scandir, folder.path.c_str(), 0);
  check_read(folder, listing.result);
  decltype(FileContents::certificates) certificates;
  for (uv_dirent_t entry{}; uv_fs_scandir_next(&listing.request, &entry) == 0;) {
    const CredentialFile file{folder.property, folder.path + "/" + entry.name};
    if (has_file_type(FileCall(uv_fs_stat, file.path.c_str()), S_IFREG))
      certificates[entry.name] = certificates_if_readable(file);
  }
  return certificates;
}

}  // namespace

const std::string& FileContents::checked_bytes() const {
  if (!problem.empty()) throw TlsError(problem);
  return bytes;
}

FileContents read_contents(const CredentialFile& file) {
  FileContents contents;
  if (file.path.empty()) return contents;
  try {
    const FileCall stat(uv_fs_stat, file.path.c_str());
    check_read(file, stat.result);
    contents.is_folder = file.may_be_folder && has_file_type(stat, S_IFDIR);
    if (contents.is_folder) {
      contents.certificates = read_certificate_folder(file);
    } else {
      contents.is_stream = !has_file_type(stat, S_IFREG);
      contents.bytes = read_whole_file(file);
    }
  } catch (const TlsError& error) {
    contents.problem = error.what();
  }
  return contents;
}

std::string authorities_in(const CredentialFile& file, const FileContents& contents,
                           const FileContents& last_good) {
  const std::string& bytes = contents.checked_bytes();
  if (!contents.is_folder) return certificates_to_pem(file.source(), bytes);
  // Such a folder often holds each certificate under several names.
  std::set<std::string_view> distinct;
  for (const auto& [name, certificates] : contents.certificates) {
    const auto before = last_good.certificates.find(name);
    if (certificates.empty() && before != last_good.certificates.end() && !before->second.empty())
      throw TlsError(name + " in " + file.source() + " no longer holds a whole certificate");
    distinct.insert(certificates.begin(), certificates.end());
  }
  if (distinct.empty()) throw TlsError(file.source() + " names a folder with no PEM certificate");
  std::string pem;
  for (const std::string_view certificate : distinct) pem += certificate;
  return pem;
}

}  // namespace shim
