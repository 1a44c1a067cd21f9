#include "producer/send/idempotent_session.h"

namespace shim {
namespace {

// A cluster that has just started needs a few seconds before it hands out ids.
constexpr Micros kFallbackAfterMax = 30 * kSecond;

// Each refusal may be a line in the broker's audit log.
constexpr Micros kAskAgainAfterFallback = 300 * kSecond;

}  // namespace

IdempotentSession::IdempotentSession(Context& context, Cluster& cluster)
    : Session(context),
      cluster_(cluster),
      timer_(context.timers, [this] { request(); }),
      fallback_after_(kFallbackAfterMax) {
  cluster.on_change.emplace_back([this](Link& /*link*/) {
    if (wants_identity_) timer_.set(std::max(context_.now, retry_at_));
  });
}

void IdempotentSession::expect_message(const TopicSettings& topic) {
  if (identity_.valid() || topic.acks != -1) return;
  // Falling back by half of the message's timeout leaves time to send the message without a number.
  if (topic.message_timeout > 0)
    fallback_after_ = std::min(fallback_after_, topic.message_timeout / 2);
  if (has_fallen_back_ && context_.now < retry_at_) return;
  if (!std::exchange(wants_identity_, true)) timer_.set(context_.now);
}

void IdempotentSession::stop_numbering(Code cause) {
  identity_ = {};
  wants_identity_ = false;
  has_fallen_back_ = true;
  failures_ = 0;
  retry_at_ = context_.now + kAskAgainAfterFallback;
  on_resume();
  if (std::exchange(has_logged_fallback_, true)) return;
  context_.log(kLogWarning, "IDEMPOTENCE",
               "The cluster does not let this producer be idempotent (" + code_text(cause) +
                   "). Messages are still sent in order, but a retry can duplicate them");
}

void IdempotentSession::discard_identity() {
  if (!identity_.valid()) return;
  identity_ = {};
  wants_identity_ = !is_optional();
  timer_.set(context_.now);
}

void IdempotentSession::renew_identity() {
  if (!identity_.valid()) return;
  if (identity_.epoch == INT16_MAX) return discard_identity();
  identity_.epoch++;
  context_.debug(Debug::Eos, "EPOCH",
                 [&] { return "Moved to epoch " + std::to_string(identity_.epoch); });
}

std::string IdempotentSession::wait_reason() const {
  if (!is_awaiting_identity()) return "";
  return "No producer id yet" + (failures_ > 0 ? ": " + code_text(last_error_) : "");
}

void IdempotentSession::request() {
  // An unused producer id does no harm, so another broker is asked if the first has stalled.
  if (!wants_identity_ || context_.fatal || (asked_ != nullptr && !asked_->stalled())) return;
  Link* link = cluster_.any_link();
  if (link == nullptr) return;
  asked_ = link;
  link->call(InitProducerIdRequest{}, [this, link](Code failure, InitProducerIdResponse& reply) {
    if (asked_ == link) asked_ = nullptr;
    if (wants_identity_) handle_reply(failure == Code::NoError ? reply.error : failure, reply);
  });
}

void IdempotentSession::handle_reply(Code error, const InitProducerIdResponse& reply) {
  if (error != Code::NoError || reply.producer_id < 0 || reply.producer_epoch < 0)
    return handle_refusal(error);
  identity_ = {reply.producer_id, reply.producer_epoch};
  wants_identity_ = false;
  failures_ = 0;
  if (std::exchange(has_fallen_back_, false))
    context_.log(kLogInfo, "IDEMPOTENCE", "The cluster has given a producer id after all");
  context_.debug(Debug::Eos, "PID",
                 [&] { return "Got producer id " + std::to_string(identity_.id); });
  on_resume();
}

void IdempotentSession::handle_refusal(Code error) {
  const bool is_final = error == Code::ClusterAuthorizationFailed ||
                        error == Code::UnsupportedVersion || error == Code::LocalUnsupportedFeature;
  if (is_final && !is_optional())
    return context_.raise_fatal(error, "The broker gives no producer id, which idempotence needs");

  if (failures_++ == 0) first_failure_at_ = context_.now;
  // Two failures could lie on either side of an outage, and would not show that the cluster gives
  // no ids. So a fallback needs three.
  const bool has_lasted = failures_ > 2 && context_.now >= first_failure_at_ + fallback_after_;
  if (is_optional() && (is_final || has_lasted || has_fallen_back_)) return stop_numbering(error);

  context_.debug(Debug::Eos, "PID", [&] { return "No producer id yet: " + code_text(error); });
  last_error_ = error;
  retry_at_ = context_.now + context_.settings.retry_backoff.after(failures_, context_.random);
  timer_.set(retry_at_);
}

}  // namespace shim
