#pragma once

#include <map>

#include "producer/reports/producer_context.h"
#include "producer/state/topic.h"

namespace shim {

// Reports the failures that reach no report callback, event or promise: through the log, the error
// callback, and the result of the next flush.
class UnreportedFailures {
 public:
  // Failures are summed up over `kSummaryInterval`, by topic and error, in at most `kGroupsMax`
  // lines. One more line counts the rest.
  static constexpr Micros kSummaryInterval = 5 * kSecond;
  static constexpr size_t kGroupsMax = 10;

  UnreportedFailures(ProducerContext& context, const Topics& topics)
      : context_(context),
        topics_(topics),
        summary_timer_(context.lasting_timers, [this] { summarise(); }) {}

  // Call for each failed batch, once its reports have been routed.
  void add_failed(const Batch& batch) noexcept;

  // Call before a handle's inbox is emptied unread.
  void add_unread(HandleId reader, bool promises_settle) noexcept;

  // For a failed message whose report came, but whose caller had stopped waiting for it.
  void add_abandoned(HandleId sender, const std::string& topic, Code error) noexcept;

  // The first unreported error among the handle's messages since the last call, if any. For the
  // owner, that means the messages of every handle.
  Code take_error(HandleId handle);

  // Logs and posts what has been added since the last summary.
  void summarise();

 private:
  struct Group {
    int64_t messages = 0;
    std::string detail;  // Of the first failure.
  };

  bool is_expected(Code error) const;
  template <class IsUnreported>
  void add(const Batch& batch, IsUnreported is_unreported) noexcept;
  void keep_for_flush(HandleId sender, Code error);
  void add_to_summary(const std::string& topic, Code error, const std::string& detail,
                      int64_t count) noexcept;
  void announce(Code error, const std::string& text);

  ProducerContext& context_;
  const Topics& topics_;
  std::map<std::pair<std::string, Code>, Group> groups_;
  int64_t ungrouped_messages_ = 0;
  Code ungrouped_error_ = Code::NoError;
  Instant next_summary_at_ = 0;
  Timer summary_timer_;
};

}  // namespace shim
