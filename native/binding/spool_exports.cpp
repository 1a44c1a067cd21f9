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

Napi::Value spool_summary(Call call) {
  const Port& port = Port::of(call);
  SpoolSummary summary;
  int64_t inherited = 0;
  std::string directory;
  {
    const Engine::Access producer(port.engine());
    summary = producer->front_stage().summary();
    directory = producer->front_stage().directory();
    if (port.id() == kOwner) inherited = producer->front_stage().count_inherited();
  }
  Napi::Object out = Napi::Object::New(call.Env());
  summary.for_each([&](const char* name, int64_t count) { out.Set(name, js_number(call, count)); });
  out.Set("inherited", js_number(call, inherited));
  out.Set("directory", directory);
  return out;
}

Napi::Value request_sync(Call call) {
  const uint64_t sync = Engine::Access(Port::of(call).engine())->request_sync();
  return js_number(call, sync);
}

Napi::Value sync_result(Call call) {
  const auto sync = static_cast<uint64_t>(long_at(call, 1));
  const std::optional<Code> result = Engine::Access(Port::of(call).engine())->sync_result(sync);
  return result ? js_number(call, static_cast<int>(*result)) : call.Env().Undefined();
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
  export_function<spool_summary>(exports, "spoolSummary");
  export_function<request_sync>(exports, "requestSync");
  export_function<sync_result>(exports, "syncResult");
  export_function<disk_errno>(exports, "diskErrno");
}

}  // namespace shim
