#include "producer/send/idempotent_session.h"

namespace shim {

IdempotentSession::IdempotentSession(Context& context, Cluster& cluster)
    : context_(context), cluster_(cluster), timer_(context.timers, [this] { request(); }) {
  cluster.on_change.emplace_back([this](Link& /*link*/) {
    if (!identity_.valid()) timer_.set(std::max(context_.now, retry_at_));
  });
}

void IdempotentSession::discard_identity() {
  identity_ = {};
  timer_.set(context_.now);
}

void IdempotentSession::renew_identity() {
  if (identity_.epoch == INT16_MAX) return discard_identity();
  identity_.epoch++;
  context_.debug(Debug::Eos, "EPOCH",
                 [&] { return "Moved to epoch " + std::to_string(identity_.epoch); });
}

std::string IdempotentSession::obstacle() const {
  if (identity_.valid()) return "";
  return "No producer id yet" + (failures_ > 0 ? ": " + code_text(last_error_) : "");
}

void IdempotentSession::request() {
  // Ids are free, so a silent broker is not waited for.
  if (identity_.valid() || context_.fatal || (asked_ != nullptr && !asked_->stalled())) return;
  Link* link = cluster_.any_link();
  if (link == nullptr) return;
  asked_ = link;
  link->call(InitProducerIdRequest{}, [this, link](Code failure, InitProducerIdResponse& reply) {
    if (asked_ == link) asked_ = nullptr;
    if (!identity_.valid()) handle_reply(failure == Code::NoError ? reply.error : failure, reply);
  });
}

void IdempotentSession::handle_reply(Code error, const InitProducerIdResponse& reply) {
  if (error == Code::NoError && reply.producer_id >= 0 && reply.producer_epoch >= 0) {
    identity_ = {reply.producer_id, reply.producer_epoch};
    failures_ = 0;
    context_.debug(Debug::Eos, "PID",
                   [&] { return "Got producer id " + std::to_string(identity_.id); });
    return on_resume();
  }
  if (error == Code::ClusterAuthorizationFailed || error == Code::UnsupportedVersion ||
      error == Code::LocalUnsupportedFeature) {
    return context_.raise_fatal(error, "The broker gives no producer id, which idempotence needs");
  }
  context_.debug(Debug::Eos, "PID", [&] { return "No producer id yet: " + code_text(error); });
  last_error_ = error;
  retry_at_ = context_.now + context_.settings.retry_backoff.after(++failures_, context_.random);
  timer_.set(retry_at_);
}

}  // namespace shim
