#pragma once

#include <uv.h>

namespace shim {

// A libuv call that is made at once, on this thread.
class FileCall {
 public:
  template <class Function, class... Arguments>
  explicit FileCall(Function function, Arguments... arguments)
      : result(function(nullptr, &request, arguments..., nullptr)) {}
  FileCall(const FileCall&) = delete;
  FileCall& operator=(const FileCall&) = delete;
  ~FileCall() { uv_fs_req_cleanup(&request); }

  uv_fs_t request{};
  const int result;
};

}  // namespace shim
