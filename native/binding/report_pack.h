#pragma once

#include <napi.h>

#include "producer/event.h"

namespace shim {

// Copies settled batches into one Buffer that V8 owns, so that a report can be kept for ever while
// its batch is reused. `lib/core/report-batch.ts` reads the layout. No lock is needed.
Napi::Value pack_reports(Napi::Env env, std::span<const Report> reports, HandleId reader);

}  // namespace shim
