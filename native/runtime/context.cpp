#include "runtime/context.h"

namespace shim {

void Context::log(int level, std::string facility, std::string text, std::string debug_context) {
  if (level > settings.log_level) return;
  if (settings.print_logs) commands.emplace_back(Print{level, facility, text});
  post({Notice::Kind::Log, level, std::move(facility), std::move(text), -1,
        std::move(debug_context)});
}

void Context::post_error(Code code, std::string text) {
  post({Notice::Kind::Error, static_cast<int32_t>(code), "", std::move(text)});
}

void Context::raise_fatal(Code code, std::string text) {
  if (fatal) return;
  fatal = {code, std::move(text)};
  announce_fatal();
}

void Context::announce_fatal() {
  const std::string line = "Fatal error: " + code_text(fatal.code) + ": " + fatal.text;
  log(kLogCritical, "FATAL", line);
  post_error(Code::LocalFatal, line);
  signal();
}

}  // namespace shim
