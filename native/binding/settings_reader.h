// Turns resolved properties, keyed by their canonical names, into the core's settings.
#pragma once

#include <napi.h>

#include "net/net_settings.h"
#include "producer/settings.h"

namespace shim {

Settings read_settings(const Napi::Object& properties);
NetSettings read_net_settings(const Napi::Object& properties);
TopicSettings read_topic_settings(const Napi::Object& properties);

}  // namespace shim
