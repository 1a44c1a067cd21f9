#ifdef _WIN32
#include <cstdio>
#else
#include <syslog.h>
#endif

#include <random>

#include "binding/exports.h"
#include "binding/port.h"
#include "binding/settings_reader.h"
#include "net/disk/directory.h"
#include "producer/spool/store/opening.h"

namespace shim {
namespace {

Napi::Value codecs(Call call) {
  Napi::Array names = Napi::Array::New(call.Env());
  for (const Codec codec : kCodecs) {
    if (codec_available(codec)) names.Set(names.Length(), codec_name(codec));
  }
  return names;
}

Claim claim_of(const Napi::Object& spool_options) {
  const std::string name = spool_options.Get("claim").As<Napi::String>();
  if (name == "ifFree") return Claim::IfFree;
  return name == "asAdopter" ? Claim::AsAdopter : Claim::FromAdopter;
}

spool::Contents claim_spool(Call call, const std::string& directory, Claim claim,
                            const SpoolSettings& settings) {
  try {
    return spool::open_spool(open_directory(directory, claim), settings, uv_os_getpid(),
                             std::random_device()());
  } catch (const spool::InUse& in_use) {
    const Napi::Error error = Napi::Error::New(call.Env(), in_use.what());
    error.Set("code", "EBUSY");
    throw Napi::Error(error);
  }
}

Napi::Value create(Call call) {
  const auto properties = call[0].As<Napi::Object>();
  Settings settings = read_settings(properties);
  settings.print_logs = truth_at(call, 2);
  NetSettings net_settings = read_net_settings(properties);
  read_security(properties, call[3], settings, net_settings);
  std::optional<spool::Contents> spooled;
  std::string directory;
  Claim claim = Claim::IfFree;
  if (const auto options = call[4].As<Napi::Object>(); !options.IsNull()) {
    settings.spool = read_spool_settings(properties, options);
    directory = options.Get("directory").As<Napi::String>();
    claim = claim_of(options);
    spooled = claim_spool(call, directory, claim, settings.spool);
  }
  const auto shared = SharedProducer::create(std::move(settings), std::move(net_settings));
  try {
    const Napi::Value port = Port::open(shared, call[1].As<Napi::Object>());
    if (spooled) Engine::Access(shared->engine)->use_spool(std::move(*spooled));
    Engine::Access(shared->engine)->credentials().start_refreshing();
    if (claim == Claim::AsAdopter) shared->act_as_adopter(std::move(directory));
    return port;
  } catch (...) {
    shared->shut_down(true);
    throw;
  }
}

Napi::Value attach(Call call) {
  const auto shared = SharedProducer::find(call[0].As<Napi::Number>());
  return shared ? Port::open(shared, call[1].As<Napi::Object>()) : call.Env().Null();
}

Napi::Value identify(Call call) {
  SharedProducer& shared = Port::of(call).shared();
  const std::string name = Engine::Access(shared.engine)->context().settings.name;
  return js_tuple(call, shared.number, name);
}

Napi::Value begin_drain(Call call) {
  const Port& port = Port::of(call);
  const bool takes_more = Engine::Access(port.engine())->begin_drain(port.id());
  return Napi::Boolean::New(call.Env(), takes_more);
}

Napi::Value is_drained(Call call) {
  const Port& port = Port::of(call);
  const bool is_over = Engine::Access(port.engine())->is_drained(port.id());
  return Napi::Boolean::New(call.Env(), is_over);
}

void begin_process_exit(Call /*call*/) { SharedProducer::begin_process_exit(); }

void shut_down(Call call) { Port::of(call).shared().shut_down(false); }

void close(Call call) { Port::of(call).close(); }

Napi::Value is_shut_down(Call call) {
  const bool has_ended = Engine::Access(Port::of(call).engine())->context().ending.is_shut_down();
  return Napi::Boolean::New(call.Env(), has_ended);
}

Napi::Value running_producers(Call call) { return js_number(call, SharedProducer::running()); }

void add_broker(Call call) {
  const Address address{text_at(call, 1), static_cast<uint16_t>(int_at(call, 2))};
  Engine::Access(Port::of(call).engine())->add_bootstrap(address);
}

Napi::Value broker_ids(Call call) {
  const std::set<int32_t> ids = Engine::Access(Port::of(call).engine())->cluster().current_ids();
  Napi::Array list = Napi::Array::New(call.Env());
  for (const int32_t id : ids) list.Set(list.Length(), id);
  return list;
}

void log(Call call) {
  Print line{int_at(call, 1), text_at(call, 2), text_at(call, 3)};
  std::string debug_context = text_at(call, 4);
  Engine::Access(Port::of(call).engine())->log(std::move(line), std::move(debug_context));
}

void set_log_level(Call call) {
  const int level = int_at(call, 1);
  Engine::Access(Port::of(call).engine())->set_log_level(level);
}

void route_logs(Call call) {
  constexpr uint32_t kLogBit = 1U << static_cast<int>(Notice::Kind::Log);
  const bool wanted = truth_at(call, 1);
  const Port& port = Port::of(call);
  const Engine::Access producer(port.engine());
  uint32_t& kinds = producer->handle_state(port.id()).notice_kinds;
  kinds = wanted ? kinds | kLogBit : kinds & ~kLogBit;
  if (port.id() == kOwner) producer->stop_printing_logs();
}

void watch_traffic(Call call) {
  const auto kinds = static_cast<uint32_t>(int_at(call, 1));
  const Port& port = Port::of(call);
  Engine::Access(port.engine())->watch_traffic(port.id(), kinds);
}

void write_syslog(Call call) {
#ifdef _WIN32
  (void)std::fprintf(stderr, "%s\n", text_at(call, 1).c_str());  // Windows has no syslog.
#else
  syslog(LOG_PRI(int_at(call, 0)), "%s", text_at(call, 1).c_str());
#endif
}

Napi::Value fatal_error(Call call) {
  const Failure fatal = Engine::Access(Port::of(call).engine())->context().fatal;
  return js_tuple(call, static_cast<int>(fatal.code), fatal.text);
}

Napi::Value raise_fatal(Call call) {
  Failure fatal{static_cast<Code>(int_at(call, 1)), text_at(call, 2)};
  const Engine::Access producer(Port::of(call).engine());
  const bool first = !producer->context().fatal;
  producer->raise_fatal(fatal.code, std::move(fatal.text));
  return Napi::Boolean::New(call.Env(), first);
}

}  // namespace

void export_lifecycle(Napi::Object exports) {
  export_function<codecs>(exports, "codecs");
  export_function<create>(exports, "create");
  export_function<attach>(exports, "attach");
  export_function<identify>(exports, "identify");
  export_function<begin_drain>(exports, "beginDrain");
  export_function<is_drained>(exports, "isDrained");
  export_function<begin_process_exit>(exports, "beginProcessExit");
  export_function<shut_down>(exports, "shutDown");
  export_function<close>(exports, "close");
  export_function<is_shut_down>(exports, "isShutDown");
  export_function<running_producers>(exports, "runningProducers");
  export_function<add_broker>(exports, "addBroker");
  export_function<broker_ids>(exports, "brokerIds");
  export_function<log>(exports, "log");
  export_function<set_log_level>(exports, "setLogLevel");
  export_function<route_logs>(exports, "routeLogs");
  export_function<watch_traffic>(exports, "watchTraffic");
  export_function<write_syslog>(exports, "syslog");
  export_function<fatal_error>(exports, "fatalError");
  export_function<raise_fatal>(exports, "raiseFatal");
}

}  // namespace shim
