// The requests that open a connection: version negotiation and SASL.
#pragma once

#include "protocol/api.h"

namespace shim {

struct ApiVersionRange {
  int16_t key = 0;
  int16_t version_min = 0;
  int16_t version_max = 0;

  template <class Io>
  void fields(Io& io) {
    io(key, version_min, version_max);
    io.tagged_fields();
  }
};

struct FinalizedFeature {
  std::string name;
  int16_t level_max = 0;
  int16_t level_min = 0;

  template <class Io>
  void fields(Io& io) {
    io(name, level_max, level_min);
    io.tagged_fields();
  }
};

// With UnsupportedVersion the body is version 0, whichever was asked for.
struct ApiVersionsResponse {
  Code error = Code::NoError;
  std::vector<ApiVersionRange> apis;
  int32_t throttle_ms = 0;
  std::optional<int64_t> features_epoch;
  std::optional<std::vector<FinalizedFeature>> features;

  template <class Io>
  void fields(Io& io) {
    io(error, apis);
    if (io.version() >= 1) io(throttle_ms);
    io.tagged_fields(tag(1, features_epoch), tag(2, features));
  }
};

struct ApiVersionsRequest {
  static constexpr const Api& kApi = kApiVersions;
  using Response = ApiVersionsResponse;

  std::string software_name;
  std::string software_version;

  template <class Io>
  void fields(Io& io) {
    if (io.version() >= 3) io(software_name, software_version);
    io.tagged_fields();
  }
};

struct SaslHandshakeResponse {
  Code error = Code::NoError;
  std::vector<std::string> mechanisms;

  template <class Io>
  void fields(Io& io) {
    io(error, mechanisms);
    io.tagged_fields();
  }
};

struct SaslHandshakeRequest {
  static constexpr const Api& kApi = kSaslHandshake;
  using Response = SaslHandshakeResponse;

  std::string mechanism;

  template <class Io>
  void fields(Io& io) {
    io(mechanism);
    io.tagged_fields();
  }
};

struct SaslAuthenticateResponse {
  Code error = Code::NoError;
  NullableString error_message;
  Bytes token;
  int64_t session_lifetime_ms = 0;

  template <class Io>
  void fields(Io& io) {
    io(error, error_message, token);
    if (io.version() >= 1) io(session_lifetime_ms);
    io.tagged_fields();
  }
};

struct SaslAuthenticateRequest {
  static constexpr const Api& kApi = kSaslAuthenticate;
  using Response = SaslAuthenticateResponse;

  Bytes token;

  template <class Io>
  void fields(Io& io) {
    io(token);
    io.tagged_fields();
  }
};

}  // namespace shim
