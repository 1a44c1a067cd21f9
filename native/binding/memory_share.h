#pragma once

#include <node_api.h>

namespace shim {

// A second ArrayBuffer on the same memory. The memory then lasts as long as either, even if the
// first is transferred. Null on a host that cannot make one.
napi_value share_memory(napi_value array_buffer);

}  // namespace shim
