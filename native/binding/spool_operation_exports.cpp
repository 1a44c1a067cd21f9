// The functions behind `rdkafka-shim spool`. They need no producer.
#include <uv.h>

#include <random>

#include "binding/exports.h"
#include "net/disk/directory.h"
#include "producer/spool/operation/amendment.h"
#include "producer/spool/store/opening.h"
#include "protocol/wire.h"

namespace shim {
namespace {

// Small enough that JavaScript's copies die young.
constexpr size_t kSpooledChunkBytes = size_t{64} << 10;

struct SpooledTopicSums {
  int64_t messages = 0;
  int64_t bytes = 0;
  int64_t failed = 0;
  int64_t oldest_age_ms = 0;
};

spool::Selection selection_at(Call call, size_t at) {
  const auto given = call[at].As<Napi::Object>();
  spool::Selection selection{given.Get("waiting").ToBoolean(), given.Get("failed").ToBoolean()};
  if (const Napi::Value topic = given.Get("topic"); topic.IsString())
    selection.topic = topic.As<Napi::String>();
  return selection;
}

spool::Amender amender_at(int64_t unix_ms) {
  return {uv_os_getpid(), std::random_device()(), unix_ms};
}

Napi::Value js_damage(Call call, const spool::Inspection& inspection) {
  return js_array(call, inspection.damage(), [](Call in, const std::string& text) {
    return Napi::String::New(in.Env(), text);
  });
}

Napi::Value describe_spool_files(Call call) {
  const std::string path = text_at(call, 0);
  const auto disk = open_directory(path);
  const spool::LockText lock = spool::read_lock_text(*disk);
  spool::check_version(*disk, lock.version);
  const size_t block = SpoolSettings().block_bytes;
  bool is_spool = lock.version > 0;
  size_t disk_bytes = 0;
  Napi::Array damaged = Napi::Array::New(call.Env());
  for (const auto& [name, bytes] : disk->list()) {
    const std::optional<spool::FileName> parsed = spool::FileName::parse(name);
    is_spool |= parsed.has_value();
    if (parsed && parsed->kind == spool::FileKind::Damaged) {
      damaged.Set(damaged.Length(), disk->path_of(name));
    } else if (parsed || name == spool::kLockName) {
      disk_bytes += (bytes + block - 1) / block * block;
    }
  }
  if (!is_spool) return call.Env().Null();
  Napi::Object out = Napi::Object::New(call.Env());
  out.Set("isHeld", is_directory_locked(path, spool::kLockName));
  out.Set("pid", js_number(call, lock.process_id));
  out.Set("diskBytes", js_number(call, disk_bytes));
  out.Set("diskBytesMax", js_number(call, lock.bytes_max));
  out.Set("damagedFiles", damaged);
  return out;
}

Napi::Value describe_spool_progress(Call call) {
  const spool::Inspection inspection(open_directory(text_at(call, 0)), {});
  const spool::Contents& contents = inspection.contents();
  Napi::Object out = Napi::Object::New(call.Env());
  out.Set("messages", js_number(call, contents.segments.count(spool::State::Unsettled)));
  out.Set("failed", js_number(call, contents.segments.count(spool::State::Failed)));
  out.Set("clusterId", inspection.cluster_id());
  out.Set("damage", js_damage(call, inspection));
  return out;
}

Napi::Value sum_up_spool(Call call) {
  spool::Inspection inspection(open_directory(text_at(call, 0)), selection_at(call, 1));
  const int64_t unix_ms = long_at(call, 2);
  Napi::Object out = Napi::Object::New(call.Env());
  out.Set("clusterId", inspection.cluster_id());
  std::map<std::string, SpooledTopicSums, std::less<>> by_topic;
  while (const std::optional<spool::InspectedMessage> message = inspection.next()) {
    auto found = by_topic.find(message->topic);
    if (found == by_topic.end()) found = by_topic.try_emplace(std::string(message->topic)).first;
    SpooledTopicSums& sums = found->second;
    if (message->failure != nullptr) {
      sums.failed++;
      continue;
    }
    if (sums.messages++ == 0)
      sums.oldest_age_ms = std::max<int64_t>(0, unix_ms - message->stored.accepted_at_ms);
    sums.bytes += static_cast<int64_t>(message->stored.record.content_size());
  }
  Napi::Array topics = Napi::Array::New(call.Env());
  for (const auto& [name, sums] : by_topic) {
    Napi::Object topic = Napi::Object::New(call.Env());
    topic.Set("topic", name);
    topic.Set("messages", js_number(call, sums.messages));
    topic.Set("bytes", js_number(call, sums.bytes));
    topic.Set("oldest_age_ms", js_number(call, sums.oldest_age_ms));
    topic.Set("failed", js_number(call, sums.failed));
    topics.Set(topics.Length(), topic);
  }
  out.Set("topics", topics);
  out.Set("damage", js_damage(call, inspection));
  return out;
}

Napi::Value inspect_spool(Call call) {
  return Napi::External<spool::Inspection>::New(
      call.Env(), new spool::Inspection(open_directory(text_at(call, 0)), selection_at(call, 1)),
      [](Napi::Env /*env*/, spool::Inspection* done) { delete done; });
}

spool::Inspection& inspection_of(Call call) {
  return *call[0].As<Napi::External<spool::Inspection>>().Data();
}

// `lib/binding/spool-files.ts` reads this.
void put_spooled_message(Buffer& out, const spool::InspectedMessage& message) {
  const auto put_number = [&out](auto number) {
    store_big_endian(out.extend(sizeof(number)), number);
  };
  const auto put_field = [&](Field field) {
    put_number(field.length);
    out.append(field.bytes());
  };
  const auto put_text = [&](std::string_view text) {
    put_field({as_bytes(text).data(), static_cast<int32_t>(text.size())});
  };
  const Record& record = message.stored.record;
  put_text(message.topic);
  put_number(message.stored.partition);
  put_number(message.stored.timestamp_ms);
  put_field(record.key);
  put_field(record.value);
  const std::vector<Header> headers = parse_headers(record).value_or(std::vector<Header>());
  put_number(static_cast<int32_t>(headers.size()));
  for (const auto& [name, value] : headers) {
    put_text(name);
    put_field(value);
  }
  const spool::FailureCause none;
  const auto& [code, text] = message.failure != nullptr ? *message.failure : none;
  put_number(static_cast<int32_t>(code));
  put_text(text);
}

Napi::Value read_spooled(Call call) {
  spool::Inspection& inspection = inspection_of(call);
  Buffer chunk;
  while (chunk.size() < kSpooledChunkBytes) {
    const std::optional<spool::InspectedMessage> message = inspection.next();
    if (!message) break;
    put_spooled_message(chunk, *message);
  }
  if (chunk.empty()) return call.Env().Null();
  return Napi::Buffer<uint8_t>::Copy(call.Env(), chunk.data(), chunk.size());
}

Napi::Value inspected_damage(Call call) { return js_damage(call, inspection_of(call)); }

Napi::Value retry_spooled(Call call) {
  return js_number(
      call, spool::retry_failed(open_directory(text_at(call, 0)), selection_at(call, 1).topic,
                                amender_at(long_at(call, 2))));
}

void drop_spooled(Call call) {
  spool::drop_messages(open_directory(text_at(call, 0)), selection_at(call, 1), long_at(call, 2),
                       amender_at(0));
}

}  // namespace

void export_spool_operation(Napi::Object exports) {
  export_function<describe_spool_files>(exports, "describeSpoolFiles");
  export_function<describe_spool_progress>(exports, "describeSpoolProgress");
  export_function<sum_up_spool>(exports, "sumUpSpool");
  export_function<inspect_spool>(exports, "inspectSpool");
  export_function<read_spooled>(exports, "readSpooled");
  export_function<inspected_damage>(exports, "inspectedDamage");
  export_function<retry_spooled>(exports, "retrySpooled");
  export_function<drop_spooled>(exports, "dropSpooled");
}

}  // namespace shim
