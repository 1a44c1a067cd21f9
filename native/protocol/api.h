// The Kafka APIs that we speak, and the framing of their requests and responses.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "protocol/wire.h"

namespace shim {

struct Api {
  int16_t key;
  const char* name;
  int16_t version_min;
  int16_t version_max;
  int16_t flexible_from;

  constexpr bool flexible(int16_t version) const { return version >= flexible_from; }
};

inline constexpr Api kProduce{0, "Produce", 3, 12, 9};
inline constexpr Api kListOffsets{2, "ListOffsets", 2, 7, 6};
inline constexpr Api kMetadata{3, "Metadata", 4, 13, 9};
inline constexpr Api kFindCoordinator{10, "FindCoordinator", 1, 3, 3};
inline constexpr Api kSaslHandshake{17, "SaslHandshake", 1, 1, INT16_MAX};
inline constexpr Api kApiVersions{18, "ApiVersions", 0, 3, 3};
inline constexpr Api kCreateTopics{19, "CreateTopics", 2, 7, 5};
inline constexpr Api kDeleteTopics{20, "DeleteTopics", 1, 5, 4};
inline constexpr Api kInitProducerId{22, "InitProducerId", 0, 5, 2};
inline constexpr Api kAddPartitionsToTxn{24, "AddPartitionsToTxn", 0, 3, 3};
inline constexpr Api kAddOffsetsToTxn{25, "AddOffsetsToTxn", 0, 4, 3};
inline constexpr Api kEndTxn{26, "EndTxn", 0, 5, 3};
inline constexpr Api kTxnOffsetCommit{28, "TxnOffsetCommit", 0, 5, 3};
inline constexpr Api kSaslAuthenticate{36, "SaslAuthenticate", 0, 2, 2};
inline constexpr Api kCreatePartitions{37, "CreatePartitions", 0, 3, 2};

inline constexpr std::array kApis{&kProduce,         &kListOffsets,        &kMetadata,
                                  &kFindCoordinator, &kSaslHandshake,      &kApiVersions,
                                  &kInitProducerId,  &kAddPartitionsToTxn, &kAddOffsetsToTxn,
                                  &kEndTxn,          &kTxnOffsetCommit,    &kSaslAuthenticate,
                                  &kCreateTopics,    &kDeleteTopics,       &kCreatePartitions};

// Null for an API that we do not speak.
const Api* find_api(int16_t key);

// On the wire a frame is this many bytes of size, then a header and a body.
inline constexpr size_t kFrameSizeBytes = 4;

struct RequestHeader {
  const Api* api = nullptr;
  int16_t version = 0;
  int32_t correlation_id = 0;
  NullableString client_id;
};

// Each starts a frame in an empty buffer and returns the writer for its body.
Writer begin_request(Buffer& out, const RequestHeader& header);
Writer begin_response(Buffer& out, const RequestHeader& header);

// Fills in the size. `bytes_elsewhere` counts parts of the frame that are not in the buffer.
void end_frame(Buffer& out, size_t bytes_elsewhere = 0);

// Each takes a frame without its size, and returns the reader for its body. A request is empty if
// its header is malformed or its API unknown.
std::optional<Reader> open_request(Bytes frame, RequestHeader& header);
Reader open_response(Bytes frame, const Api& api, int16_t version, int32_t& correlation_id);

}  // namespace shim
