#include "binding/exports.h"
#include "binding/port.h"

namespace shim {
namespace {

Napi::Value js_answer(Call call, const TransactionCalls::Answer& answer) {
  if (!answer) return call.Env().Null();
  return js_tuple(call, static_cast<int>(answer->failure.code), answer->failure.text,
                  static_cast<int>(answer->kind));
}

NullableString nullable_text(const Napi::Value& value) {
  if (value.IsNull()) return std::nullopt;
  return value.As<Napi::String>();
}

TxnOffsetCommitRequest read_offsets(const Napi::Object& member, const Napi::Array& offsets) {
  TxnOffsetCommitRequest request;
  request.group_id = member.Get("group_id").As<Napi::String>();
  request.generation_id = member.Get("generation_id").As<Napi::Number>();
  request.member_id = member.Get("member_id").As<Napi::String>();
  request.group_instance_id = nullable_text(member.Get("group_instance_id"));

  std::map<std::string, std::vector<CommittedOffset>> by_topic;
  for (uint32_t i = 0; i < offsets.Length(); i++) {
    const auto entry = offsets.Get(i).As<Napi::Object>();
    by_topic[entry.Get("topic").As<Napi::String>()].push_back(
        {entry.Get("partition").As<Napi::Number>(), entry.Get("offset").As<Napi::Number>(),
         entry.Get("leaderEpoch").As<Napi::Number>(), nullable_text(entry.Get("metadata"))});
  }
  for (auto& [name, partitions] : by_topic) request.topics.push_back({name, std::move(partitions)});
  return request;
}

Napi::Value start_call(Call call) {
  const Port& port = Port::of(call);
  const auto kind = static_cast<TransactionCall>(int_at(call, 1));
  TxnOffsetCommitRequest offsets;
  if (kind == TransactionCall::SendOffsets)
    offsets = read_offsets(call[2].As<Napi::Object>(), call[3].As<Napi::Array>());
  const auto thread = reinterpret_cast<uintptr_t>(static_cast<napi_env>(call.Env()));
  const auto conflict = Engine::Access(port.engine())
                            ->transactions()
                            .start(port.id(), kind, std::move(offsets), thread);
  return js_answer(call, conflict);
}

Napi::Value ask_call(Call call) {
  const auto answer = Engine::Access(Port::of(call).engine())->transactions().ask();
  return js_answer(call, answer);
}

Napi::Value timeout_cause(Call call) {
  const std::string cause =
      Engine::Access(Port::of(call).engine())->timeout_causes().of_transactional_call();
  return Napi::String::New(call.Env(), cause);
}

void end_call(Call call) {
  const Port& port = Port::of(call);
  const bool was_returned = truth_at(call, 1);
  Engine::Access(port.engine())->transactions().end(port.id(), was_returned);
}

void waiting_send_failed(Call call) {
  const auto error = static_cast<Code>(int_at(call, 1));
  Engine::Access(Port::of(call).engine())->transactions().waiting_send_failed(error);
}

}  // namespace

void export_transactions(Napi::Object exports) {
  export_function<start_call>(exports, "startTransactionCall");
  export_function<ask_call>(exports, "askTransactionCall");
  export_function<timeout_cause>(exports, "transactionTimeoutCause");
  export_function<end_call>(exports, "endTransactionCall");
  export_function<waiting_send_failed>(exports, "waitingSendFailed");
}

}  // namespace shim
