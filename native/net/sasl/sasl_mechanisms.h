#pragma once

#include "runtime/sasl.h"

namespace shim {

// PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER. Null for any other name.
std::shared_ptr<SaslMechanism> make_sasl_mechanism(const std::string& name);

}  // namespace shim
