#pragma once

#include "producer/send/sender.h"

namespace shim {

// Opens and closes topics, and frees those that have been closed for a while. Programs often open
// a topic for each message, and would otherwise wait for its metadata each time.
class TopicLifetimes {
 public:
  TopicLifetimes(Context& context, Topics& topics, Metadata& metadata, Session& session,
                 Sender& sender);

  // Each open needs a close. For a new topic that is opened `for_message`, metadata is requested
  // only once that message is queued.
  Topic& open(const std::string& name, const TopicSettings& settings, bool for_message = false);
  // Returns false, and opens nothing, if the topic has been freed or its settings have changed
  // since that revision.
  bool reopen(int32_t index, int64_t settings_revision);
  void close(Topic& topic);

  // A spool keeps a topic without being its user, and so without fixing its settings.
  Topic& retain_for_spool(const std::string& name);
  void release_from_spool(Topic& topic);

 private:
  void begin_grace(Topic& topic);
  void add_user(Topic& topic);
  void free_unused();

  Context& context_;
  Topics& topics_;
  Metadata& metadata_;
  Session& session_;
  Sender& sender_;
  const Micros grace_;
  Timer timer_;
};

}  // namespace shim
