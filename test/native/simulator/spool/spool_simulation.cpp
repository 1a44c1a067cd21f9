#include "producer/spool/store/contents.h"
#include "producer/spool/store/segment_reading.h"
#include "producer/spool/store/sizes.h"
#include "simulator/faults.h"
#include "simulator/spool/outage.h"
#include "support/allocation_faults.h"

namespace shim::sim {
namespace {

using Ending = ModelDisk::Ending;

// A series of processes on one directory. The last meets no fault, and must empty it.
class SpoolRun {
 public:
  SpoolRun(uint64_t seed, bool traced, Tally& tally) : dice_(seed), traced_(traced), tally_(tally) {
    if (traced || scenario_.memory_fails) scenario_.log_everything();
    scenario_.set_up(site_->cluster);
    scenario_.settings.unix_seconds = [this] {
      return Ledger::kFirstTimestampMs / 1000 + (have_brokers_forgotten_ ? 86'400 : 0);
    };
    disk_->copies_on_write = dice_.one_in(2);
  }

  void run() {
    for (int32_t lives = dice_.between(1, 5); lives > 0; lives--) {
      live();
      lie_idle();
    }
    lives_.back().world.run_for(scenario_.duration);  // Until the last faults have healed.
    if (dice_.one_in(8)) drain_on_full_disk();
    drain();
    // Failed messages may have taken the room.
    if (dice_.one_in(3) && disk_->used_bytes() < scenario_.settings.spool.bytes_max / 3) {
      outlast_outage();
      drain();
    }
    history_.check(lives_.back().world.logs(), set_aside(), tally_);
  }

 private:
  Life& start() { return start(scenario_.settings); }

  Life& start(const Settings& settings) {
    const spool::Sizes sizes(settings.spool);
    disk_->progress_share = sizes.for_progress;
    disk_->bytes_max = settings.spool.bytes_max;
    // A lower limit, or a power cut that has undone the cutting or removal of files, can leave the
    // segments above their share. Only packing can shrink them while a partition is stuck, and that
    // takes one more file. So the limit is raised by the excess that the producer has found.
    const size_t share = sizes.for_messages + sizes.block;
    if (may_start_too_large_) disk_->bytes_max += std::max(disk_->segment_bytes(), share) - share;
    Life& life = lives_.emplace_back(settings, site_, disk_, dice_.seed());
    life.world.is_traced = traced_;
    life.world.trace("START " + scenario_.describe() + ", sync " +
                     std::to_string(scenario_.settings.spool.sync_interval));
    life.world.on_print = [this](const Print& line) { history_.note_line(line); };
    life.world.on_purge = [this, &life](bool queued) {
      history_.note_purge();
      if (queued && !life.has_died() && has_backlog(life.world)) purged_ = site_->ledger.size();
    };
    purged_ = 0;
    scenario_.set_up(life.world.network);
    second_handle_ = life.world.open_handle();
    started_at_ = life.world.now();
    first_message_ = site_->ledger.size();
    return life;
  }

  void live() {
    const Ending ending = power_fails_ && dice_.one_in(2) ? Ending::PowerCut : Ending::Kill;
    if (dice_.one_in(2)) disk_->plan_end(ending, 1 + static_cast<int>(dice_.span(600)));
    Life& life = start();
    World& world = life.world;
    faults_.emplace_back(world, scenario_, dice_.seed());
    const Micros span = dice_.between(0, scenario_.duration);
    for (int32_t bursts = dice_.between(0, 12); bursts > 0; bursts--)
      world.timeline.after(dice_.between(0, span), [this, &life] { burst(life); });
    for (int32_t count = disk_fails_ ? dice_.between(0, 3) : 0; count > 0; count--)
      world.timeline.after(dice_.between(0, span), [this, &life] { upset_disk(life); });
    if (dice_.one_in(30))
      world.timeline.after(dice_.between(0, span), [this, &world] { forget_producers(world); });
    // Soon after a burst, much is in flight.
    world.run_until([&] { return life.has_died(); }, span);
    burst(life);
    if (dice_.one_in(2)) {
      await_disk(life);
    } else {
      world.run_until([&] { return life.has_died(); }, dice_.span(20 * scenario_.latency_max));
    }
    if (!life.has_died() && dice_.one_in(3)) destroy(life);
    end(life, ending);
  }

  void burst(Life& life) {
    for (int32_t count = dice_.pick({1, 4, 10, 40}); count > 0 && !life.has_died(); count--) {
      const auto& plan = scenario_.topics.at(
          static_cast<size_t>(dice_.between(0, std::ssize(scenario_.topics) - 1)));
      const int32_t partition = dice_.between(-1, plan.partition_count - 1);
      const Ledger::Draft draft{
          .partition = partition,
          .padding = dice_.one_in(100) ? 9000 : dice_.pick<size_t>({0, 30, 200}),
          .sender = dice_.one_in(5) ? second_handle_ : kOwner,
          .own_partitioner = partition >= 0 && dice_.one_in(40),
          .awaited = dice_.one_in(5)};
      Topic& topic = life.world.call().open_topic(plan.name, plan.settings);
      const Code refusal = site_->ledger.produce(life.world.producer, topic, draft);
      life.world.call().close_topic(topic.index);
      if (refusal == Code::NoError && life.has_died()) history_.doubt_newest_message();
      if (refusal == Code::LocalQueueFull) tally_["refused, spool full"]++;
      if (refusal == Code::LocalFs) tally_["refused, disk full or failing"]++;
    }
  }

  // Several callers produce and ask for a sync, some while another's sync is running. It returns
  // the moment that the last has its answer, so that no later sync can hide a wrong one.
  void await_disk(Life& life) {
    World& world = life.world;
    std::map<uint64_t, size_t> counts_by_sync;
    for (int32_t callers = dice_.between(1, 3); callers > 0 && !life.has_died(); callers--) {
      if (disk_fails_ && dice_.one_in(2)) upset_disk(life);
      burst(life);
      const uint64_t sync = samples::fallibly([&] { return world.call().request_sync(); });
      counts_by_sync[sync] = site_->ledger.size();
      world.trace("SYNC " + std::to_string(sync));
      if (callers > 1)
        world.run_until([&] { return life.has_died(); }, dice_.span(Life::kDiskJobMax));
    }
    const auto is_answered = [&] {
      return life.has_died() || world.producer.sync_result(counts_by_sync.rbegin()->first);
    };
    require(world.run_until(is_answered, 2 * kSecond), "A sync was awaited in vain");
    for (const auto& [sync, count] : counts_by_sync) {
      const std::optional<Code> result = world.producer.sync_result(sync);
      if (result == Code::NoError) history_.note_sync_of(count);
      if (result) tally_[result == Code::NoError ? "awaited syncs" : "awaited syncs that failed"]++;
    }
  }

  void upset_disk(Life& life) {
    ModelDisk& disk = life.disk();
    const int32_t kind = dice_.between(0, 3);
    life.world.trace("DISK FAULT " + std::to_string(kind));
    if (kind == 0) disk.is_full = !disk.is_full;
    if (kind == 1) disk.calls_to_fail = dice_.pick({1, 1, 3, 20});
    if (kind == 3) disk.syncs_to_fail = dice_.pick({1, 1, 3});
    if (kind == 2) disk.writes_to_fail = dice_.pick({1, 1, 2, 20});
  }

  void destroy(Life& life) {
    life.world.trace("DESTROY");
    const int64_t failures = life.disk().failures();
    life.destroy();
    if (life.has_died()) return;
    life.world.read_last_words();
    history_.check_promises_kept(first_message_);
    require(life.world.producer.context().handles.queued().messages == 0, "Queue room has leaked");
    if (life.disk().failures() == failures) history_.note_synced_until(life.world.now() + 1);
    tally_["destroyed"]++;
  }

  void end(Life& life, Ending ending) {
    World& world = life.world;
    const bool is_destroyed = world.producer.context().ending.is_shut_down();
    life.disk().plan_end(ending, 0);
    world.trace(ending == Ending::Kill ? "KILL" : "POWER CUT");
    world.network.abandon();
    history_.reports_are_firm = false;
    if (!is_destroyed) world.producer.handle_timeout();
    world.read_last_words();
    history_.reports_are_firm = true;

    const Failure& fatal = world.producer.context().fatal;
    require(!fatal || scenario_.deadly || scenario_.memory_fails, "A fatal error had no cause");
    history_.note_end(started_at_);
    if (is_destroyed || fatal || has_backlog(world)) history_.note_purged_unread(purged_);
    // One sync may be running when a write comes, and the next may take longer than the last.
    const Instant synced_until =
        world.now() - scenario_.settings.spool.sync_interval - 4 * Life::kDiskJobMax;
    // Once the disk works again, a retry makes up for the syncs that failed.
    const bool has_recovered = life.last_failure_at() + 2 * kSecond < synced_until;
    if (synced_until > started_at_ && has_recovered && !world.producer.has_broken_down())
      history_.note_synced_until(synced_until);
    if (ending == Ending::PowerCut) history_.note_power_cut();
    may_start_too_large_ |= ending == Ending::PowerCut;
    if (ending == Ending::PowerCut || !is_destroyed)
      tally_[ending == Ending::Kill ? "kills" : "power cuts"]++;
    disk_ = life.disk().remains();
  }

  void lie_idle() {
    World& world = lives_.back().world;
    world.run_for(1 + dice_.span(10 * kSecond));
    if (dice_.one_in(30)) forget_producers(world);
    if (dice_.one_in(20) && scenario_.settings.spool.bytes_max > 16 << 10) {
      world.trace("The limit is lowered");
      scenario_.settings.spool.bytes_max /= 4;
      may_start_too_large_ = true;
    }
    if (dice_.one_in(10)) damage(world);
  }

  // A broker does so once a producer's last timestamp is a day old, whatever is under way.
  void forget_producers(World& world) {
    world.trace("FAULT the brokers forget their producers");
    have_brokers_forgotten_ = true;
    world.cluster.topics().forget_producers();
    history_.note_forgotten_producers();
    tally_["brokers forgot their producers"]++;
  }

  void damage(World& world) {
    using enum ModelDisk::Damage;
    const std::vector<spool::FileInfo> files = disk_->list();
    if (files.empty()) return;
    const auto any_name = [&] {
      return files.at(static_cast<size_t>(dice_.between(0, std::ssize(files) - 1))).name;
    };
    const std::string name = any_name();
    const std::string other = any_name();
    if (name == spool::kLockName) return;
    tally_["damaged files"]++;
    if (name.ends_with(".messages") && other.ends_with(".messages") && dice_.one_in(2)) {
      world.trace("SWAP of " + name + " and " + other);
      disk_->swap(name, other);
      return history_.note_swap();
    }
    const ModelDisk::Damage kind = dice_.pick({ChangedByte, ChangedByte, Emptied, Zeroed, Removed});
    world.trace("DAMAGE " + std::to_string(static_cast<int>(kind)) + " to " + name);
    history_.note_damage(name, kind, disk_->damage(name, kind));
  }

  bool has_backlog(const World& world) const {
    const FrontStage& spool = world.producer.front_stage();
    return spool.count_only_on_disk(kOwner) + spool.count_only_on_disk(second_handle_) > 0;
  }

  static void require_drained(World& world) {
    const ProducerContext& context = world.producer.context();
    require(
        world.run_until([&] { return context.handles.queued().messages == 0; }) && !context.fatal,
        "The spool was not drained after the faults had ended");
  }

  void drain_on_full_disk() {
    disk_->is_full = true;
    Life& life = start();
    require_drained(life.world);
    if (dice_.one_in(2)) destroy(life);
    end(life, Ending::Kill);
    tally_["drained on a full disk"]++;
  }

  void outlast_outage() {
    Settings settings = scenario_.settings;
    settings.topic_propagation_max = kSecond;
    settings.metadata_interval = 5 * kSecond;
    Outage outage(lives_.back().world, scenario_, history_, dice_);
    for (int32_t lives = dice_.between(1, 2); lives > 0; lives--) {
      Life& life = start(settings);
      outage.run(life);
      if (lives == 1 && dice_.one_in(2)) outage.remove_partition(life.world);
      if (lives == 1) outage.end(life.world);
      life.disk().plan_end(Ending::Kill, 1 + static_cast<int>(dice_.span(100)));
      life.world.run_until([&] { return life.has_died(); }, dice_.span(8 * kSecond));
      end(life, Ending::Kill);
    }
    tally_["outages of one partition"]++;
  }

  void drain() {
    // The last producer's own setting must not decide how inherited messages are sent.
    Settings settings = scenario_.settings;
    const bool only_drains = dice_.one_in(4) && !settings.gapless;
    if (only_drains) settings.idempotence = Idempotence::Off;
    Life& life = start(settings);
    World& world = life.world;
    const ProducerContext& context = world.producer.context();
    if (!only_drains) burst(life);
    require_drained(world);
    world.run_for(90 * kSecond);  // For late requests.
    require(context.handles.queued().bytes == 0 && context.pool.used_bytes() == 0,
            "Memory has leaked");
    const int64_t failed = std::ssize(set_aside());
    require(count_files(".messages") <= failed + 1 && count_files(".spare") == 0,
            "Disk space was not given back");
    const int64_t turns_before = world.turns();
    world.run_for(60 * kSecond);
    require(world.turns() - turns_before < 200, "The idle producer keeps working");
    destroy(life);
    require(count_files(".messages") <= failed, "An empty spool has kept a segment");
    tally_["turns"] += world.turns();
    end(life, Ending::Kill);
  }

  // The failed messages on the disk. Throws unless each is whole.
  std::set<size_t> set_aside() {
    std::set<size_t> ids;
    const spool::Contents contents = spool::read_contents(disk_);
    for (const auto& [number, segment] : contents.segments.by_number) {
      spool::SegmentSection section(segment, 0);
      section.read(*disk_);
      section.scan([&](spool::Serial serial, Bytes body) {
        if (!contents.segments.has(spool::State::Failed, serial)) return;
        spool::StoredMessage message;
        require(message.decode(body), "A message that was set aside is malformed");
        const std::string value(as_text(message.record.value.bytes()));
        const size_t id = std::stoul(value);
        site_->ledger.require(site_->ledger.contents(id).value == value, id,
                              "was set aside in part");
        ids.insert(id);
      });
    }
    return ids;
  }

  int64_t count_files(std::string_view extension) {
    return std::ranges::count_if(disk_->list(),
                                 [&](const auto& file) { return file.name.ends_with(extension); });
  }

  Dice dice_;
  const bool traced_;
  Tally& tally_;
  Scenario scenario_{dice_, true};
  const bool power_fails_ = dice_.one_in(2);
  const bool disk_fails_ = dice_.one_in(3);
  const std::shared_ptr<Site> site_ = std::make_shared<Site>(scenario_.broker_count);
  History history_{*site_, scenario_};
  std::shared_ptr<ModelDisk> disk_ = std::make_shared<ModelDisk>(dice_.seed());
  std::list<Life> lives_;  // The dead stay, as their requests may still arrive.
  std::list<Faults> faults_;
  bool may_start_too_large_ = false;
  bool have_brokers_forgotten_ = false;

  // Of the current life.
  HandleId second_handle_ = kOwner;
  Instant started_at_ = 0;
  size_t first_message_ = 0;
  size_t purged_ = 0;  // Those before this were purged while some were only on the disk.
};

}  // namespace

void simulate_spool(uint64_t seed, bool traced, Tally& tally) {
  SpoolRun(seed, traced, tally).run();
}

}  // namespace shim::sim
