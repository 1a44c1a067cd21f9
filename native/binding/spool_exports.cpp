#include "binding/exports.h"
#include "binding/port.h"
#include "net/disk/directory.h"
#include "producer/spool/store/opening.h"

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

Napi::Value has_unsent(Call call) {
  const std::optional<bool> has_any =
      spool::has_unsent(open_directory(text_at(call, 0), Claim::AsAdopter));
  if (!has_any) return call.Env().Null();
  return Napi::Boolean::New(call.Env(), *has_any);
}

// No thread may have the locks of two producers.
void copy_login(Call call) {
  const Port* from = Port::find(call.Env(), call[1]);
  if (from == nullptr) return;
  const Credentials::Grant grant = Engine::Access(from->engine())->credentials().grant();
  Engine::Access(Port::of(call).engine())->credentials().borrow(grant);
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
  export_function<has_unsent>(exports, "hasUnsent");
  export_function<copy_login>(exports, "copyLogin");
  export_function<disk_errno>(exports, "diskErrno");
}

}  // namespace shim
