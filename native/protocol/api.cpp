#include "protocol/api.h"

namespace shim {
namespace {

// A client must read this reply before it knows what the broker speaks, so it never has tags.
bool response_header_has_tags(const Api& api) { return api.key != kApiVersions.key; }

}  // namespace

const Api* find_api(int16_t key) {
  for (const Api* api : kApis) {
    if (api->key == key) return api;
  }
  return nullptr;
}

Writer begin_request(Buffer& out, const RequestHeader& header) {
  // The client id keeps its fixed-width length in flexible versions.
  Writer(out, 0, false)(int32_t{0}, header.api->key, header.version, header.correlation_id,
                        header.client_id);
  Writer body(out, header.version, header.api->flexible(header.version));
  body.tagged_fields();
  return body;
}

Writer begin_response(Buffer& out, const RequestHeader& header) {
  Writer body(out, header.version, header.api->flexible(header.version));
  body(int32_t{0}, header.correlation_id);
  if (response_header_has_tags(*header.api)) body.tagged_fields();
  return body;
}

void end_frame(Buffer& out, size_t bytes_elsewhere) {
  store_big_endian(out.data(),
                   static_cast<int32_t>(out.size() - kFrameSizeBytes + bytes_elsewhere));
}

std::optional<Reader> open_request(Bytes frame, RequestHeader& header) {
  Reader fixed(frame, 0, false);
  int16_t key = 0;
  fixed(key, header.version, header.correlation_id, header.client_id);
  header.api = find_api(key);
  if (!fixed.ok() || header.api == nullptr) return std::nullopt;
  Reader body(fixed.rest(), header.version, header.api->flexible(header.version));
  body.tagged_fields();
  return body;
}

Reader open_response(Bytes frame, const Api& api, int16_t version, int32_t& correlation_id) {
  Reader body(frame, version, api.flexible(version));
  body(correlation_id);
  if (response_header_has_tags(api)) body.tagged_fields();
  return body;
}

}  // namespace shim
