#include "producer/spool/read_ahead.h"

namespace shim::spool {
namespace {

constexpr size_t kPartsMax = 2;
constexpr Micros kReadRetry = kSecond;

}  // namespace

ReadAhead::ReadAhead(Context& context, Contents& contents)
    : context_(context), contents_(contents), timer_(context.timers, [this] { read(); }) {}

void ReadAhead::want(Serial end) {
  wanted_until_ = end;
  if (!is_reading_ && parts_.size() < kPartsMax && !has_complained_) timer_.set(context_.now);
}

void ReadAhead::pop() {
  spare_ = std::move(parts_.front()->bytes);
  parts_.pop_front();
  want(wanted_until_);
}

void ReadAhead::clear() {
  wanted_until_ = 0;
  parts_.clear();
  spare_ = {};
}

void ReadAhead::read() {
  if (is_reading_ || next_.serial() >= wanted_until_) return;
  auto at = contents_.segments.by_number.lower_bound(next_.segment);
  while (at->second.unreported == 0 ||
         (at->first == next_.segment && at->second.end.index == next_.place.index)) {
    ++at;
  }
  const Segment& segment = at->second;
  if (segment.number != next_.segment) next_ = {segment.number, segment.start()};

  const auto part =
      std::make_shared<Part>(Part{segment.number, serial_of(segment.number, segment.end.index),
                                  next_.place.offset, std::move(spare_)});
  const Extent extent{next_.place.offset, std::min(segment.end.offset, segment.file_bytes)};
  run_on_disk(
      context_, UseDisk::Lane::Files,
      [disk = contents_.disk, name = segment.name(), part, extent, start = next_.place] {
        salvage(*disk, name, extent, part->bytes);
        part->scan = scan_frames(part->bytes.bytes(), start);
      },
      [this, part, end = segment.end](const DiskFailure& failure) {
        is_reading_ = false;
        if (!failure) return accept(part, end);
        if (!std::exchange(has_complained_, true))
          report_trouble(context_, Code::LocalFs, failure->what());
        timer_.set(context_.now + kReadRetry);
      });
  is_reading_ = true;
}

void ReadAhead::accept(std::shared_ptr<Part> part, FramePlace end) {
  FrameScan& scan = part->scan;
  std::erase_if(scan.frames, [&](const auto& frame) { return frame.index >= end.index; });
  if (scan.end.index < end.index) scan.holes.push_back({scan.end.offset, end.offset});
  for (const Extent hole : scan.holes) report_damage(part->segment, hole);
  next_.place = end;
  has_complained_ = false;
  parts_.push_back(std::move(part));
  want(wanted_until_);
}

void ReadAhead::report_malformed(Bytes body) {
  const Part& part = *parts_.front();
  const size_t offset = part.start_offset + static_cast<size_t>(body.data() - part.bytes.data());
  report_damage(part.segment, {offset - kFrameHeadBytes, offset + body.size()});
}

void ReadAhead::report_damage(uint64_t number, Extent extent) {
  Segment& segment = *contents_.segments.find(number);
  segment.is_damaged = true;
  report_trouble(context_, Code::LocalBadMsg,
                 describe_damage(*contents_.disk, segment.name(), extent) +
                     ": the messages there are lost. The rest are sent, and then it is kept as " +
                     FileName{FileKind::Damaged, number}.text());
}

}  // namespace shim::spool
