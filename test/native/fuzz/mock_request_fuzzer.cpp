// The input is a series of steps on one cluster: a control byte, a 16-bit size, and that many
// bytes. The bytes are a request's body or, since a fuzzer cannot guess checksums, a batch's
// records.
#include <algorithm>

#include "mock/cluster.h"
#include "support/wire_samples.h"

namespace shim {
namespace {

Buffer produce_frame(uint8_t control, Bytes records) {
  const BatchHeader header{.codec = static_cast<Codec>(control % 5),
                           .transactional = (control & 0x08) != 0,
                           .producer = {1000, static_cast<int16_t>(control >> 6 & 1)},
                           .base_sequence = control >> 5 & 1,
                           .record_count = 1 + (control >> 4 & 1)};
  const Buffer batch = samples::batch_around(header, records);
  return samples::request_frame(ProduceRequest{"x", -1, 0, {{"t", {{0, batch.bytes()}}}}}, 12);
}

Buffer any_frame(uint8_t control, Bytes body) {
  const Api* api = kApis[control % kApis.size()];
  const auto version = static_cast<int16_t>(api->version_max - control / kApis.size());
  Buffer frame;
  begin_request(frame, {api, version});
  frame.append(body);
  return frame;
}

void run(Bytes in) {
  mock::Cluster cluster({.broker_count = 1, .retained_bytes_max = 1000});
  cluster.topics().create("t", 1);
  cluster.coordinator().init_producer({"x", 5});
  cluster.handle(1, in, 0);
  for (int64_t now_us = 0; in.size() >= 3; now_us += 1000) {
    const uint8_t control = in[0];
    const size_t size = std::min<size_t>(load_big_endian<uint16_t>(&in[1]), in.size() - 3);
    const Bytes bytes = in.subspan(3, size);
    in = in.subspan(3 + size);
    const Buffer frame = control < 0x80 ? any_frame(control, bytes) : produce_frame(control, bytes);
    const mock::Outcome outcome = cluster.handle(1, samples::without_size(frame), now_us);
    if (outcome.frame.empty() == (outcome.action == mock::Outcome::Action::Reply)) std::abort();
  }
  cluster.topics().records("t", 0);
}

}  // namespace
}  // namespace shim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  shim::run({data, size});
  return 0;
}
