#pragma once

#include <napi.h>

#include "producer/reports/event.h"

namespace shim {

// Copies settled batches into one Buffer that V8 owns, so that a report can be kept for ever while
// its batch is reused. `lib/binding/report-batch.ts` reads the layout. No lock is needed.
//
// A pack that fits in `slab` from `at` on goes there, and then the result is where it ends.
Napi::Value pack_reports(Napi::Env env, std::span<const Report> reports, HandleId reader,
                         std::span<uint8_t> slab = {}, size_t at = 0);

}  // namespace shim
