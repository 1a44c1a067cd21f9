#include "binding/exports.h"
#include "binding/port.h"
#include "producer/transactions/transactional_session.h"

namespace shim {
namespace {

template <class Ask>
Napi::Value answer(Call call, Ask ask) {
  TransactionalSession::Answer result =
      TransactionResult{{Code::LocalNotConfigured, "Transactions need `transactional.id`"}};
  {
    SharedProducer& shared = Port::of(call).shared();
    const Engine::Access producer(shared.engine);
    if (shared.destroyed) {
      result = TransactionResult{{Code::LocalDestroy, ""}};
    } else if (TransactionalSession* session = producer->transactions()) {
      result = std::invoke(ask, *session);
      producer->statistics().observe_session();
    }
  }
  if (!result) return call.Env().Null();
  return js_tuple(call, static_cast<int>(result->failure.code), result->failure.text,
                  static_cast<int>(result->kind));
}

template <auto kStep>
Napi::Value step(Call call) {
  return answer(call, kStep);
}

Napi::Value begin_transaction(Call call) {
  Port& port = Port::of(call);
  return answer(call, [&](TransactionalSession& session) {
    TransactionalSession::Answer result = session.begin();
    if (result && !result->failure) {
      port.shared().transactions_begun++;
      port.unanswered_commit.reset();
    }
    return result;
  });
}

// A commit that timed out is resumed by calling it again, which must not commit a later
// transaction.
Napi::Value commit_transaction(Call call) {
  Port& port = Port::of(call);
  const bool sends_wait = truth_at(call, 1);
  return answer(call, [&](TransactionalSession& session) -> TransactionalSession::Answer {
    const int64_t current = port.shared().transactions_begun;
    if (std::exchange(port.unanswered_commit, std::nullopt).value_or(current) != current) {
      return TransactionResult{{Code::LocalState,
                                "Cannot resume the commit: another handle has ended that "
                                "transaction and begun a new one"}};
    }
    TransactionalSession::Answer result = sends_wait ? std::nullopt : session.commit();
    if (!result) port.unanswered_commit = current;
    return result;
  });
}

Napi::Value abort_transaction(Call call) {
  Port& port = Port::of(call);
  return answer(call, [&](TransactionalSession& session) {
    TransactionalSession::Answer result = session.abort();
    if (!result || !result->failure) port.unanswered_commit.reset();
    return result;
  });
}

NullableString nullable_text(const Napi::Value& value) {
  if (value.IsNull()) return std::nullopt;
  return value.As<Napi::String>();
}

Napi::Value send_offsets(Call call) {
  const auto member = call[1].As<Napi::Object>();
  TxnOffsetCommitRequest request;
  request.group_id = member.Get("group_id").As<Napi::String>();
  request.generation_id = member.Get("generation_id").As<Napi::Number>();
  request.member_id = member.Get("member_id").As<Napi::String>();
  request.group_instance_id = nullable_text(member.Get("group_instance_id"));

  std::map<std::string, std::vector<CommittedOffset>> by_topic;
  const auto offsets = call[2].As<Napi::Array>();
  for (uint32_t i = 0; i < offsets.Length(); i++) {
    const auto entry = offsets.Get(i).As<Napi::Object>();
    by_topic[entry.Get("topic").As<Napi::String>()].push_back(
        {entry.Get("partition").As<Napi::Number>(), entry.Get("offset").As<Napi::Number>(),
         entry.Get("leaderEpoch").As<Napi::Number>(), nullable_text(entry.Get("metadata"))});
  }
  for (auto& [name, partitions] : by_topic) request.topics.push_back({name, std::move(partitions)});
  return answer(call, [&](TransactionalSession& session) {
    return session.send_offsets(std::move(request));
  });
}

Napi::Value take_turn(Call call) {
  const Port& port = Port::of(call);
  std::string name = text_at(call, 1);
  const Engine::Access producer(port.engine());
  TransactionTurn& turn = port.shared().transaction_turn;
  if (turn.holder) return Napi::String::New(call.Env(), turn.call);
  turn = {port.id(), std::move(name), turn.serial + 1};
  return js_number(call, turn.serial);
}

void end_turn(Call call) {
  const Port& port = Port::of(call);
  const Engine::Access producer(port.engine());
  port.shared().transaction_turn.end(port.id());
}

void waiting_send_failed(Call call) {
  const auto error = static_cast<Code>(call[1].As<Napi::Number>().Int32Value());
  const Engine::Access producer(Port::of(call).engine());
  if (TransactionalSession* session = producer->transactions()) session->waiting_send_failed(error);
}

}  // namespace

void export_transactions(Napi::Object exports) {
  export_function<take_turn>(exports, "takeTransactionTurn");
  export_function<end_turn>(exports, "endTransactionTurn");
  export_function<step<&TransactionalSession::init>>(exports, "initTransactions");
  export_function<begin_transaction>(exports, "beginTransaction");
  export_function<send_offsets>(exports, "sendOffsets");
  export_function<step<&TransactionalSession::offsets_sent>>(exports, "offsetsSent");
  export_function<commit_transaction>(exports, "commitTransaction");
  export_function<abort_transaction>(exports, "abortTransaction");
  export_function<waiting_send_failed>(exports, "waitingSendFailed");
}

}  // namespace shim
