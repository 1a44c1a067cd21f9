// A pack is a copy of settled batches in memory that V8 owns, so that a report can be kept for ever
// while its batch is reused. `lib/binding/report-batch.ts` reads it. No lock is needed.
#pragma once

#include "producer/reports/event.h"

namespace shim {

size_t pack_size(std::span<const Report> reports);

// Writes the pack at `memory + at`. Positions within the pack count from `memory`.
void write_pack(std::span<const Report> reports, HandleId reader, uint8_t* memory, size_t at);

}  // namespace shim
