#include "record/recorder.h"

#include <cstdlib>
#include <utility>

#include "base/errno_guard.h"
#include "base/message.h"
#include "gcx/fast_path.h"
#include "record/modules.h"
#include "record/snapshot.h"
#include "record/summary.h"
#include "thread/world.h"

namespace dgcx::record {

static_assert(std::is_trivially_destructible_v<Recorder>);

constinit Recorder g_recorder;

template <typename Use>
void Recorder::with_log(Use use) {
  if (!log_stream_.is_wanted.load(std::memory_order_relaxed)) return;
  const Locked locked(lock_);
  open_files();
  if (log_.is_open()) use(log_);
}

template <typename Use>
void Recorder::with_profile(Use use) {
  if (!profile_stream_.is_wanted.load(std::memory_order_relaxed)) return;
  const Locked locked(lock_);
  open_files();
  if (profile_.is_open()) use(profile_);
}

void Recorder::read_options() {
  if (std::exchange(has_read_options_, true)) return;
  // Not options(), which complains of bad settings: this may not even be a D program.
  const Options asked = parse_options(options_in_environment(), [](const char* /*problem*/) {});
  log_stream_.pattern.set(asked.log);
  log_stream_.is_wanted = !asked.log.empty();
  profile_stream_.pattern.set(asked.profile);
  profile_stream_.is_wanted = !asked.profile.empty();
  exit_snapshot_pattern_.set(asked.exit_snapshot);
  if (log_stream_.is_wanted || profile_stream_.is_wanted || exit_snapshot_pattern_.is_set())
    join_run();
}

void Recorder::start(gcx::Host& host, TypeNamer* namer) {
  read_options();
  has_program_ended_ = false;
  visitors_.open();
  if (host_ != nullptr) return;
  host_ = host.description();
  g_allocations.name_types_with(namer);
  g_allocations.set_sample_interval(options().sample);
  if ((options().snapshots || exit_snapshot_pattern_.is_set()) && !g_allocations.tag_blocks())
    message("there is no memory for the types in a snapshot");
  const Locked locked(lock_);
  watch();
  open_files();
}

// Needs the lock.
void Recorder::watch() {
  const bool needs_types = log_stream_.is_wanted || profile_stream_.is_wanted;
  if (needs_types && !g_allocations.open()) return message("there is no memory to record types");
  gcx::watch(
      {log_stream_.is_wanted, profile_stream_.is_wanted ? g_allocations.sample_interval() : 0});
}

void Recorder::open_files() {
  using enum RecordFile::Readers;
  if (std::exchange(has_opened_files_, true)) return;
  if (log_stream_.is_wanted && log_stream_.next_file.claim(format::kLog, log_stream_.pattern, kAny))
    log_.open(log_stream_.next_file, host_);
  if (profile_stream_.is_wanted &&
      profile_stream_.next_file.claim(format::kProfile, profile_stream_.pattern, kOwner))
    profile_.open(profile_stream_.next_file, host_);
}

uint64_t Recorder::Stream::list_modules(RecordBuffer& lines) const {
  const uint64_t generation = module_generation();
  if (generation != written_modules) write_modules(lines);
  if (!lines.is_whole()) lines.clear();
  return generation;
}

void Recorder::before_pause() {
  with_profile([](Profile& profile) { profile.note_pause_ahead(); });
}

void Recorder::after_pause(const gcx::PauseTimes& times) {
  with_log([&](CollectionLog& log) { log.note_pause(times); });
  const Locked locked(lock_);
  board_.note_pause(times.whole);
}

void Recorder::after_walk(Duration start, Duration end) {
  with_log([&](CollectionLog& log) { log.note_snapshot(start, end); });
  const Locked locked(lock_);
  board_.note_pause(end - start);
}

void Recorder::after_cycle(const gcx::CycleReport& report, const gcx::Status& status) {
  idle_watch_.note_cycle(report);
  // A minor collection leaves old garbage, which would not be in the snapshot.
  if (options().snapshot_at != 0 && report.kind != gcx::CycleKind::kMinor)
    is_snapshot_due_ = status.surviving_bytes >= options().snapshot_at;
  {
    const Locked locked(lock_);
    board_.note_cycle(report, status);
  }
  with_log([&](CollectionLog& log) { log.note_end(report, status); });
  with_profile([&](Profile& profile) {
    profile.note_collection(report.cause == gcx::Cause::kProfile    ? "exit"
                            : report.kind == gcx::CycleKind::kMinor ? "minor"
                                                                    : "full");
  });
}

void Recorder::after_stall(const gcx::Stall& stall) {
  board_.note_stall(stall.ended - stall.began);
  if (stall.cause == gcx::Cause::kExplicit && log_stream_.is_wanted) note_caller();
  with_log([&](CollectionLog& log) { log.note_stall(stall); });
  if (is_snapshot_due_ && !thread::has_suspended_all()) write_exit_snapshot();
}

[[gnu::noinline]] void Recorder::note_caller() {
  if (thread::has_suspended_all()) return;  // One of them may hold the loader's lock.
  CallStack stack;
  stack.capture();
  RecordBuffer modules;
  const uint64_t generation = log_stream_.list_modules(modules);
  with_log([&](CollectionLog& log) {
    log.note_caller(stack, modules.bytes());
    if (!modules.bytes().empty()) log_stream_.written_modules = generation;
  });
  modules.release();
}

void Recorder::after_assist(Duration time) {
  board_.note_stall(time);
  with_log([&](CollectionLog& log) { log.note_assist(time); });
}

void Recorder::after_finalizers(const void* type, size_t count, Duration time) {
  const TypeId id = g_allocations.id_of(type, 0);
  with_log([&](CollectionLog& log) { log.note_finalizers(id, count, time); });
}

bool Recorder::prepare_tags() {
  const Locked locked(lock_);
  return g_allocations.open();
}

gcx::Tag Recorder::tag_for(const void* type, gcx::Attrs attrs) {
  return g_allocations.id_of(type, attrs);
}

void Recorder::after_sample(const gcx::SampledAllocation& allocation) {
  const std::optional<Sample> sample = g_allocations.note(allocation);
  if (!sample) return;
  const ErrnoGuard errno_guard;
  const Duration start = now();
  CallStack stack;
  stack.capture();
  RecordBuffer modules;
  const uint64_t generation = profile_stream_.list_modules(modules);
  with_profile([&](Profile& profile) {
    if (!modules.bytes().empty()) {
      profile.note_modules(modules.bytes());
      profile_stream_.written_modules = generation;
    }
    profile.note_sample(*sample, stack);
  });
  modules.release();
  g_allocations.note_cost(allocation.notes, start, now());
}

void Recorder::on_slow_path() {
  if (!is_awake()) [[unlikely]]
    wake();
  board_.note_growth(gcx::grown_bytes());
  if (board_.has_request()) [[unlikely]]
    answer_request();
}

// At the first slow path of a process. Threads and exit handlers are safe to make then.
[[gnu::noinline]] void Recorder::wake() {
  if (thread::has_suspended_all() || is_awake_.exchange(true)) return;
  const ErrnoGuard errno_guard;
  const bool has_visitors = options().snapshots || options().idle != Duration{};
  if (has_visitors || g_allocations.tags_blocks() || profile_stream_.is_wanted)
    end_program_at_exit();
  if (has_visitors) visitors_.prepare();
  if (options().snapshots) service_.start();
  if (options().idle != Duration{}) idle_watch_.start();
  if (!options().status) return;
  const gcx::Status status = gcx::status();
  const Locked locked(lock_);
  board_.open(host_);
  board_.note_status(status);
}

// Registered this late, it runs before the runtime's destructors take the roots away.
void Recorder::end_program_at_exit() {
  expect_to_take(Rank::kMalloc);
  if (!has_exit_handler_.exchange(true)) atexit([] { g_recorder.end_program(); });
}

void Recorder::stop_listening() {
  if (!options().snapshots && options().idle == Duration{}) return;
  visitors_.close();
  service_.stop();
  idle_watch_.stop();
}

void Recorder::end_program() {
  // A callback that calls exit() is in the middle of a collection.
  if (!is_awake() || gcx::is_in_observer() || has_program_ended_.exchange(true)) return;
  const ErrnoGuard errno_guard;
  if (!thread::has_suspended_all()) visitors_.close();
  if (!exit_snapshot_pattern_.is_set() && !profile_stream_.is_wanted) return;
  gcx::Host& host = *gcx::host();
  if (!host.may_collect()) host.admit_visitor();
  write_exit_snapshot();
  // A program that has switched collections off may be hiding pointers.
  if (profile_stream_.is_wanted && gcx::are_collections_enabled())
    gcx::collect(gcx::Cause::kProfile);
  host.dismiss_visitor();
  with_profile([](Profile& profile) { profile.finish(); });
}

void Recorder::write_exit_snapshot() {
  if (!exit_snapshot_pattern_.is_set() || has_exit_snapshot_.exchange(true)) return;
  if (!exit_snapshot_.claim(format::kSnapshot, exit_snapshot_pattern_, RecordFile::Readers::kOwner))
    return;
  if (const int error = write_snapshot(exit_snapshot_))
    message("the snapshot is not whole: %s", describe_error(error));
}

void Recorder::finish(gcx::Host* host) {
  if (host == nullptr) return;
  if (options().stats) print_summary(*host);
  if (host_ == nullptr) start(*host, nullptr);
  if (!has_opened_files_) return;  // The child of a fork, with nothing to tell.
  with_log([](CollectionLog& log) { log.finish(); });
  with_profile([](Profile& profile) { profile.finish(); });
}

void Recorder::forget_parent() {
  if (!has_opened_files_ && !is_awake()) return;
  log_.forget();
  profile_.forget();
  service_.forget();
  has_opened_files_ = false;
  log_stream_.written_modules = profile_stream_.written_modules = 0;
  has_exit_snapshot_ = false;
  board_.forget();
  visitors_.forget();
  idle_watch_.forget();
  is_awake_ = false;
}

}  // namespace dgcx::record
