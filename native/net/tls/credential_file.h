// Reads the files that security properties name. No error repeats a path, which may be a key that
// was put where a path belongs.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace shim {

struct CredentialFile {
  std::string property;
  std::string path;  // Empty if the property is not in use.
  bool may_be_folder = false;

  // What errors call the file.
  std::string source() const { return "`" + property + "`"; }
};

// What a file or a folder held at one moment.
struct FileContents {
  std::string problem;  // Why the file could not be read.
  std::string bytes;
  bool is_stream = false;  // A pipe or a device, which gives its bytes only once.
  bool is_folder = false;
  std::map<std::string, std::vector<std::string>> certificates;  // In each file of a folder.

  bool operator==(const FileContents&) const = default;

  // Throws a TlsError with the problem, if there is one.
  const std::string& checked_bytes() const;
};

// This function does not call OpenSSL, so it may still be running when the process exits.
FileContents read_contents(const CredentialFile& file);

// The certificates of a file or a folder, as PEM text. Throws TlsError, also for a folder's file
// that had certificates in `last_good` and has none now, as that file may be half written.
std::string authorities_in(const CredentialFile& file, const FileContents& contents,
                           const FileContents& last_good = {});

}  // namespace shim
