#pragma once

#include "producer/reports/handles.h"
#include "producer/state/ending.h"
#include "runtime/context.h"

namespace shim {

class FrontStage;

// The context for the parts that queue or report messages.
struct ProducerContext final : Context {
  using Context::Context;

  Handles handles{lasting_timers};
  FrontStage* front = nullptr;  // Only with a spool, so that other messages make no call for it.
  Ending ending;

  void post(Notice notice) override { handles.post(std::move(notice)); }
  void withdraw(Notice::Kind kind) override { handles.withdraw(kind); }
  void signal() override { handles.signal(); }
  bool has_unsettled_messages() const override { return handles.unsettled().messages > 0; }
};

}  // namespace shim
