#include "producer/spool/store/contents.h"

#include "producer/spool/store/found_progress.h"
#include "producer/spool/store/found_segments.h"

namespace shim::spool {

ProgressRecord Contents::summary() const {
  ProgressRecord record{.next_serial = next_serial,
                        .begun_segment = begun_segment,
                        .first_unsynced = first_unsynced,
                        .cluster_id = cluster_id};
  Serial from = 0;
  for (const Range kept : segments.list({State::Unsettled, State::Failed}))
    extend(record.settled, {std::exchange(from, kept.end), kept.begin});
  extend(record.settled, {from, next_serial});
  for (const auto& [cause, members] : failed) record.failed.push_back({members, cause});
  for (const auto& [first, batch] : numbered) record.numbered.push_back(batch);
  return record;
}

void check_version(const Disk& disk, uint64_t version) {
  if (version <= kFormatVersion) return;
  throw std::runtime_error("The spool directory " + disk.path_of("") + " has format version " +
                           std::to_string(version) + ", and this release reads up to " +
                           std::to_string(kFormatVersion));
}

Contents read_contents(std::shared_ptr<Disk> disk) {
  Contents contents{std::move(disk)};
  std::vector<FileInfo> files = contents.disk->list();
  std::ranges::sort(files, {}, &FileInfo::name);
  FoundProgress progress(contents, files);
  const FoundSegments segments(contents, files, progress);
  progress.apply();
  if (segments.has_version_2_messages()) {
    progress.report_blank_files();
    // Without any record, every segment may have had a sync that failed.
    contents.first_unsynced = std::max<uint64_t>(contents.first_unsynced, 1);
  }
  progress.report_missing_files();
  contents.next_serial = serial_of(contents.segments.next_number);
  return contents;
}

}  // namespace shim::spool
