#include "binding/exports.h"
#include "binding/port.h"

namespace shim {
namespace {

void note_opaque(Call call) {
  const Port& port = Port::of(call);
  std::optional<double> opaque;
  if (call[1].IsNumber()) opaque = call[1].As<Napi::Number>().DoubleValue();
  Engine::Access(port.engine())->front_stage().note_opaque(port.id(), opaque);
}

Napi::Value has_unplaced(Call call) {
  const bool has_any = Engine::Access(Port::of(call).engine())->has_unplaced_messages();
  return Napi::Boolean::New(call.Env(), has_any);
}

Napi::Value disk_errno(Call call) { return Napi::String::New(call.Env(), last_disk_errno()); }

}  // namespace

std::string& last_disk_errno() {
  thread_local std::string name;
  return name;
}

void export_spool(Napi::Object exports) {
  export_function<note_opaque>(exports, "noteOpaque");
  export_function<has_unplaced>(exports, "hasUnplaced");
  export_function<disk_errno>(exports, "diskErrno");
}

}  // namespace shim
