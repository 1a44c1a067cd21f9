// Turns resolved properties, keyed by their canonical names, into the core's settings.
#pragma once

#include <napi.h>

#include "net/net_settings.h"
#include "runtime/settings.h"

namespace shim {

Settings read_settings(const Napi::Object& properties);
NetSettings read_net_settings(const Napi::Object& properties);

// `tls` is `TlsOptions` of `lib/security/native.ts`, if the protocol uses TLS. Throws an Error that
// names the cause if OpenSSL refuses the options.
void read_security(const Napi::Object& properties, const Napi::Value& tls, Settings& settings,
                   NetSettings& net_settings);

TopicSettings read_topic_settings(const Napi::Object& properties);

// `options` is `SpoolOptions` of `lib/binding/addon.ts`.
SpoolSettings read_spool_settings(const Napi::Object& properties, const Napi::Object& options);

}  // namespace shim
