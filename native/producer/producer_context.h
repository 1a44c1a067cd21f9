#pragma once

#include "producer/ending.h"
#include "producer/reports/mailboxes.h"
#include "runtime/context.h"

namespace shim {

// The context as the parts that hold messages see it.
struct ProducerContext final : Context {
  using Context::Context;

  Mailboxes mailboxes{lasting_timers};
  Ending ending;

  void post(Notice notice) override { mailboxes.post(std::move(notice)); }
  void withdraw(Notice::Kind kind) override { mailboxes.withdraw(kind); }
  void signal() override { mailboxes.signal(); }
  bool has_unsettled_messages() const override { return mailboxes.unsettled().messages > 0; }
};

}  // namespace shim
