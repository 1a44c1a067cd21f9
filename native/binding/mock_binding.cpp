#include "binding/mock_binding.h"

#include "binding/exports.h"
#include "mock/listener.h"

namespace shim {
namespace {

// Reading an argument of the wrong type throws.
class Arguments {
 public:
  explicit Arguments(const Napi::CallbackInfo& info) : info_(info) {}

  Napi::Env env() const { return info_.Env(); }
  int32_t int32(size_t at) const { return int_at(info_, at); }
  int16_t int16(size_t at) const { return static_cast<int16_t>(int32(at)); }
  Code code(size_t at) const { return static_cast<Code>(int16(at)); }
  bool truth(size_t at) const { return truth_at(info_, at); }
  std::string text(size_t at) const { return text_at(info_, at); }
  NullableString nullable_text(size_t at) const {
    return info_[at].IsNull() ? std::nullopt : NullableString(text(at));
  }

 private:
  const Napi::CallbackInfo& info_;
};

Napi::Value to_js(Napi::Env env, int64_t number) {
  return Napi::Number::New(env, static_cast<double>(number));
}

Napi::Value to_js(Napi::Env env, Code code) { return to_js(env, static_cast<int64_t>(code)); }

Napi::Value to_js(Napi::Env env, const NullableString& bytes) {
  if (!bytes) return env.Null();
  return Napi::Buffer<char>::Copy(env, bytes->data(), bytes->size());
}

Napi::Value to_js(Napi::Env env, const std::vector<mock::LoggedRecord>& records) {
  Napi::Array rows = Napi::Array::New(env, records.size());
  uint32_t row_count = 0;
  for (const mock::LoggedRecord& record : records) {
    const Napi::HandleScope scope(env);
    Napi::Array row = Napi::Array::New(env);
    uint32_t length = 0;
    row.Set(length++, to_js(env, record.offset));
    row.Set(length++, to_js(env, record.timestamp_ms));
    row.Set(length++, to_js(env, record.key));
    row.Set(length++, to_js(env, record.value));
    for (const auto& [name, value] : record.headers) {
      Napi::Array header = Napi::Array::New(env, 2);
      header.Set(0U, name);
      header.Set(1U, to_js(env, value));
      row.Set(length++, header);
    }
    rows.Set(row_count++, row);
  }
  return rows;
}

// Builds the JavaScript object for one cluster. The object's functions share the listener, which
// therefore ends at `stop`, or else when the functions are collected or their environment ends.
class ClusterObject {
 public:
  ClusterObject(Napi::Env env, int32_t broker_count)
      : listener_(std::make_shared<Owner>(
            std::make_unique<mock::Listener>(mock::ClusterOptions{broker_count}))),
        object_(Napi::Object::New(env)) {
    object_.Set("bootstraps", (*listener_)->bootstraps());
    object_.Set("stop", Napi::Function::New(env, [listener = listener_](const Napi::CallbackInfo&) {
                  listener->reset();
                }));
  }

  using ListenerMethod = std::function<Napi::Value(mock::Listener&, const Arguments&)>;

  void listener_method(const char* name, ListenerMethod method) {
    const auto call = [listener = listener_,
                       method = std::move(method)](const Napi::CallbackInfo& info) {
      if (!*listener) throw Napi::TypeError::New(info.Env(), "The mock cluster has been destroyed");
      try {
        return method(**listener, Arguments(info));
      } catch (const std::bad_alloc&) {
        throw Napi::RangeError::New(info.Env(), "The mock cluster ran out of memory");
      }
    };
    object_.Set(name, Napi::Function::New(object_.Env(), call, name));
  }

  // The result becomes JavaScript values after the cluster's lock is released.
  template <class Result>
  void method(const char* name, Result (*use)(mock::Cluster&, const Arguments&)) {
    listener_method(name, [use](mock::Listener& listener, const Arguments& in) {
      if constexpr (std::is_void_v<Result>) {
        listener.with_cluster([&](mock::Cluster& cluster) { use(cluster, in); });
        return in.env().Undefined();
      } else {
        Result result{};
        listener.with_cluster([&](mock::Cluster& cluster) { result = use(cluster, in); });
        return to_js(in.env(), result);
      }
    });
  }

  Napi::Object object() const { return object_; }

 private:
  using Owner = std::unique_ptr<mock::Listener>;
  std::shared_ptr<Owner> listener_;
  Napi::Object object_;
};

using In = const Arguments&;

void add_topic_controls(ClusterObject& js) {
  js.method(
      "createTopic", +[](mock::Cluster& cluster, In in) {
        return cluster.topics().create(in.text(0), in.int32(1), in.int32(2));
      });
  js.method(
      "deleteTopic",
      +[](mock::Cluster& cluster, In in) { return cluster.topics().remove(in.text(0)); });
  js.method(
      "addPartitions", +[](mock::Cluster& cluster, In in) {
        return cluster.topics().add_partitions(in.text(0), in.int32(1));
      });
  js.method(
      "setTopicError", +[](mock::Cluster& cluster, In in) {
        return cluster.topics().set_error(in.text(0), in.code(1));
      });
  js.method(
      "setLeader", +[](mock::Cluster& cluster, In in) {
        return cluster.topics().set_leader(in.text(0), in.int32(1), in.int32(2));
      });
  js.method(
      "setLogAppendTime", +[](mock::Cluster& cluster, In in) {
        return cluster.topics().set_log_append_time(in.text(0), in.truth(1));
      });
  js.method(
      "setAutoCreateTopics",
      +[](mock::Cluster& cluster, In in) { cluster.settings().auto_create_topics = in.truth(0); });
  js.method(
      "setBatchBytesMax", +[](mock::Cluster& cluster, In in) {
        cluster.settings().batch_bytes_max = static_cast<size_t>(in.int32(0));
      });
  js.method(
      "forgetProducers", +[](mock::Cluster& cluster, In) { cluster.topics().forget_producers(); });
  js.method(
      "records", +[](mock::Cluster& cluster, In in) {
        using enum mock::Isolation;
        return cluster.topics().records(in.text(0), in.int32(1),
                                        in.truth(2) ? ReadCommitted : ReadUncommitted);
      });
}

void add_broker_controls(ClusterObject& js) {
  js.listener_method("setUp", [](mock::Listener& listener, In in) {
    return to_js(in.env(), listener.set_up(in.int32(0), in.truth(1)));
  });
  js.listener_method("addBroker", [](mock::Listener& listener, In in) {
    return to_js(in.env(), listener.add_broker(in.int32(0)));
  });
  js.listener_method("removeBroker", [](mock::Listener& listener, In in) {
    return to_js(in.env(), listener.remove_broker(in.int32(0)));
  });
  js.method(
      "setController", +[](mock::Cluster& cluster, In in) { cluster.set_controller(in.int32(0)); });
  js.method(
      "setClusterId",
      +[](mock::Cluster& cluster, In in) { cluster.settings().cluster_id = in.text(0); });
  js.method(
      "setRack", +[](mock::Cluster& cluster, In in) {
        return cluster.set_rack(in.int32(0), in.nullable_text(1));
      });
  js.method(
      "setAddress", +[](mock::Cluster& cluster, In in) {
        return cluster.set_address(in.int32(0), in.text(1), in.int32(2));
      });
  js.method(
      "setRtt",
      +[](mock::Cluster& cluster, In in) { return cluster.set_rtt(in.int32(0), in.int32(1)); });
  js.method(
      "setThrottle", +[](mock::Cluster& cluster, In in) {
        return cluster.set_throttle(in.int32(0), in.int32(1));
      });
  js.method(
      "setStale",
      +[](mock::Cluster& cluster, In in) { return cluster.set_stale(in.int32(0), in.truth(1)); });
  js.method(
      "setApiVersions", +[](mock::Cluster& cluster, In in) {
        cluster.set_api_versions(in.int16(0), in.int16(1), in.int16(2));
      });
}

void add_request_controls(ClusterObject& js) {
  js.method(
      "pushFault", +[](mock::Cluster& cluster, In in) {
        return cluster.push_fault(in.int32(0), in.int16(1), {in.code(2), in.int32(3), in.truth(4)});
      });
  js.method(
      "clearFaults",
      +[](mock::Cluster& cluster, In in) { cluster.clear_faults(in.int32(0), in.int16(1)); });
  js.method(
      "faultCount", +[](mock::Cluster& cluster, In in) {
        if (!cluster.has_broker(in.int32(0))) return int64_t{-1};
        return static_cast<int64_t>(cluster.fault_count(in.int32(0), in.int16(1)));
      });
  js.method(
      "setTracking", +[](mock::Cluster& cluster, In in) { cluster.set_tracking(in.truth(0)); });
  js.method(
      "clearTracked", +[](mock::Cluster& cluster, In) { cluster.tracked_requests().clear(); });
  js.listener_method("trackedRequests", [](mock::Listener& listener, In in) {
    const std::vector<mock::TrackedRequest> requests = listener.tracked_requests();
    auto numbers = Napi::Float64Array::New(in.env(), 3 * requests.size());
    double* next = numbers.Data();
    for (const auto& [broker_id, api_key, at_us] : requests) {
      *next++ = broker_id;
      *next++ = api_key;
      *next++ = static_cast<double>(at_us);
    }
    return numbers;
  });
  js.method(
      "requestCount", +[](mock::Cluster& cluster, In in) {
        return cluster.request_count(in.int32(0), in.int16(1));
      });
}

void add_transaction_controls(ClusterObject& js) {
  js.method(
      "setCoordinator", +[](mock::Cluster& cluster, In in) {
        cluster.set_coordinator(static_cast<int8_t>(in.int32(0)), in.text(1), in.int32(2));
      });
  js.method(
      "setTransactionVersion",
      +[](mock::Cluster& cluster, In in) { cluster.coordinator().set_version2(in.int32(0) >= 2); });
  js.method(
      "setFirstEpoch",
      +[](mock::Cluster& cluster, In in) { cluster.coordinator().set_first_epoch(in.int16(0)); });
  js.method(
      "committedOffset", +[](mock::Cluster& cluster, In in) {
        return cluster.coordinator()
            .committed_offset(in.text(0), {in.text(1), in.int32(2)})
            .value_or(-1);
      });
}

Napi::Value create_mock_cluster(const Napi::CallbackInfo& info) {
  const int32_t broker_count = Arguments(info).int32(0);
  if (broker_count < 1) throw Napi::RangeError::New(info.Env(), "A mock cluster needs a broker");
  try {
    ClusterObject js(info.Env(), broker_count);
    add_topic_controls(js);
    add_broker_controls(js);
    add_request_controls(js);
    add_transaction_controls(js);
    return js.object();
  } catch (const std::runtime_error& error) {
    throw Napi::Error::New(info.Env(), error.what());
  }
}

}  // namespace

void export_mock(Napi::Env env, Napi::Object exports) {
  exports.Set("createMockCluster", Napi::Function::New(env, create_mock_cluster));
}

}  // namespace shim
