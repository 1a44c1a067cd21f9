// Builds requests and batches, and reads replies, for tests that play the client.
#pragma once

#include <stdexcept>

#include "codec/codec.h"
#include "protocol/connection_messages.h"
#include "protocol/produce_messages.h"
#include "protocol/record.h"
#include "protocol/transaction_messages.h"

namespace shim::samples {

inline Field field_of(std::string_view text) {
  return {as_bytes(text).data(), static_cast<int32_t>(text.size())};
}

inline Buffer batch_around(const BatchHeader& header, Bytes records) {
  Buffer batch;
  store_batch_header(batch.extend(kBatchHeaderBytes), header, records.size());
  store_batch_checksum(batch.data(), records);
  batch.append(records);
  return batch;
}

// Record N has no key and a timestamp delta of N.
inline Buffer batch_of(const std::vector<std::string>& values, BatchHeader header = {}) {
  Buffer records;
  for (const std::string& value : values) {
    append_record(records, {.value = field_of(value)}, header.record_count, header.record_count);
    header.record_count++;
  }
  Buffer compressed;
  Compressor().compress(header.codec, -1, records.bytes(), compressed);
  return batch_around(header, compressed.bytes());
}

// With its size.
template <class Request>
Buffer request_frame(Request request, int16_t version, int32_t correlation_id = 1) {
  Buffer frame;
  Writer body = begin_request(frame, {&Request::kApi, version, correlation_id, "test"});
  request.fields(body);
  end_frame(frame);
  return frame;
}

inline Bytes without_size(const Buffer& frame) { return frame.bytes().subspan(kFrameSizeBytes); }

template <class Request>
typename Request::Response response_in(const Buffer& frame, int16_t version) {
  if (frame.empty()) throw std::runtime_error("There is no reply");
  int32_t correlation_id = 0;
  Reader body = open_response(without_size(frame), Request::kApi, version, correlation_id);
  typename Request::Response response;
  response.fields(body);
  if (!body.ok() || !body.rest().empty()) throw std::runtime_error("The reply is malformed");
  return response;
}

}  // namespace shim::samples
