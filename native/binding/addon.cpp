#include "binding/exports.h"
#include "binding/keep_loaded.h"
#include "binding/mock_binding.h"

namespace {

// Runs for each thread, and again whenever a test runner clears its module cache, so it must keep
// no state.
Napi::Object initialise(Napi::Env env, Napi::Object exports) {
  shim::keep_loaded();
  shim::export_lifecycle(exports);
  shim::export_topics(exports);
  shim::export_produce(exports);
  shim::export_spool(exports);
  shim::export_spool_operation(exports);
  shim::export_events(exports);
  shim::export_transactions(exports);
  shim::export_queries(exports);
  shim::export_admin(exports);
  shim::export_security(exports);
  shim::export_mock(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(rdkafka_shim, initialise)
