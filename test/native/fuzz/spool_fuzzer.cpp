// The input is a series of steps that write a spool: a control byte, a size, and that many bytes.
// Since a fuzzer cannot guess checksums, most steps add a sound frame. A producer then sends it.
#include "producer/spool/format/progress_record.h"
#include "producer/spool/format/stored_message.h"
#include "simulator/spool/life.h"
#include "support/settings.h"

namespace shim {
namespace {

using spool::FileKind;

constexpr size_t kFileBytes = 1024;
constexpr auto kStamp = uint32_t{1};

class FileWriter {
 public:
  FileWriter(sim::ModelDisk& disk, FileKind kind, uint32_t number)
      : number_(number),
        mapping_(disk.map(spool::FileName{kind, number}.text(), kFileBytes)),
        place_{kind == FileKind::Messages ? number : kStamp} {
    set_header({number, kind == FileKind::Messages ? 0 : kStamp});
  }

  void add_frame(Bytes body) {
    if (place_.offset + spool::kFrameHeadBytes + body.size() + spool::kEndMarkBytes > kFileBytes)
      return;
    std::ranges::copy(body, &mapping_->bytes()[place_.offset + spool::kFrameHeadBytes]);
    spool::commit_frame(mapping_->bytes(), place_, body.size());
  }

  void seal(uint8_t extra_count, uint8_t extra_bytes) {
    const uint32_t flag = (extra_count & 128) != 0 ? spool::FileHeader::kPackedFlag : 0;
    set_header({number_, (place_.index + (extra_count & 127)) | flag,
                static_cast<uint32_t>(place_.offset + extra_bytes) - 8});
  }

  void scribble(size_t at, Bytes bytes) { std::ranges::copy(bytes, &mapping_->bytes()[at]); }

 private:
  void set_header(const spool::FileHeader& header) { scribble(0, header.encode()); }

  uint32_t number_;
  std::shared_ptr<spool::Mapping> mapping_;
  spool::FramePlace place_;
};

Buffer sound_message(uint8_t choices, Bytes value) {
  Buffer destination;
  const int16_t acks = (choices & 16) != 0 ? -1 : 1;
  spool::Destination{(choices & 1) != 0 ? "t" : "u", {{.acks = acks}, Idempotence::Auto, 200}}
      .encode(destination);
  const spool::StoredMessage message{
      .destination = destination.bytes(),
      .partition = (choices >> 1 & 3) * 2 - 1,
      .is_partition_chosen = (choices & 32) != 0,
      .timeout_ms = choices >> 3 & 1,
      .record = {{}, {value.data(), static_cast<int32_t>(value.size())}}};
  Buffer body;
  if ((choices & 64) != 0)
    spool::put_serial_prefix(body, spool::serial_of(1 + (value[1] & 1), value[1] >> 1));
  const size_t prefix_bytes = body.size();
  body.resize(prefix_bytes + message.encode(body.extend(message.bytes_max())));
  return body;
}

Buffer sound_progress(Bytes in) {
  const spool::Serial first = spool::serial_of(1 + (in[0] & 1), in[0] >> 1 & 7);
  const spool::Ranges ranges{{first, first + 1 + (in[1] & 7)}};
  spool::ProgressRecord record{ranges};
  if ((in[1] & 8) != 0) record = {{}, {{ranges, {in[1] >> 4 & 3, {7, 0}, in[1] >> 6}}}};
  if ((in[0] & 16) != 0) record = {.failed = {{ranges, {Code::InvalidRecord, "refused"}}}};
  if ((in[0] & 32) != 0) record.next_serial = ranges.back().end;
  Buffer body;
  record.encode(body);
  return body;
}

void write_spool(sim::ModelDisk& disk, Bytes in) {
  std::array files{FileWriter(disk, FileKind::Messages, 1), FileWriter(disk, FileKind::Messages, 2),
                   FileWriter(disk, FileKind::Progress, 1),
                   FileWriter(disk, FileKind::Progress, 2)};
  while (in.size() >= 4) {
    const uint8_t control = in[0];
    const Bytes bytes = in.subspan(2, std::clamp<size_t>(in[1], 2, in.size() - 2));
    in = in.subspan(2 + bytes.size());
    FileWriter& file = files.at(control & 3);
    const int step = control >> 2 & 7;
    if (step == 0) file.scribble(size_t{2} * bytes[0], bytes.subspan(1));
    if (step == 1) file.seal(bytes[0], bytes[1]);
    if (step == 2 || step == 3) file.add_frame(bytes);
    if (step > 3)
      file.add_frame(
          ((control & 2) == 0 ? sound_message(bytes[0], bytes) : sound_progress(bytes)).bytes());
  }
}

void run(Bytes in) {
  const auto disk = std::make_shared<sim::ModelDisk>(1);
  write_spool(*disk, in);
  Settings settings = samples::idempotent_settings();
  settings.queue_messages_max = 4;
  settings.topic_propagation_max = kSecond;
  settings.spool = {16 << 10, 0, 64, samples::default_topic_settings(), Ticket::kReportFailure};
  const auto site = std::make_shared<sim::Site>(1);
  site->ledger.on_report = [](const Batch& batch, HandleId /*handle*/) {
    batch.for_each_message([](const Message& /*message*/, size_t /*index*/) {});
  };
  sim::Life life(settings, site, disk, 1);
  life.world.run_for(5 * kSecond);
  life.destroy();
  life.world.read_last_words();
  if (life.world.producer.context().handles.queued().messages != 0) std::abort();
}

}  // namespace
}  // namespace shim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  shim::run({data, size});
  return 0;
}
