#include "binding/exports.h"

#include "binding/port.h"

namespace shim {

void fail_for_lack_of_memory(Call call) {
  if (const Port* port = Port::find(call.Env(), call[0]))
    Engine::Access(port->engine())->handle_out_of_memory();
  throw Napi::RangeError::New(call.Env(), "rdkafka-shim is out of memory");
}

}  // namespace shim
