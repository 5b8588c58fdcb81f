#include "record/recorder.h"

#include <cstdlib>
#include <utility>

#include "base/errno_guard.h"
#include "base/message.h"
#include "record/modules.h"
#include "record/snapshot.h"
#include "record/summary.h"
#include "thread/world.h"

namespace dgcx::record {

static_assert(std::is_trivially_destructible_v<Recorder>);

constinit Recorder g_recorder;

template <typename Use>
void Recorder::with_log(Use use) {
  if (!log_pattern_.is_set()) return;
  const Locked locked(lock_);
  open_files();
  if (log_.is_open()) use(log_);
}

template <typename Use>
void Recorder::with_profile(Use use) {
  if (!profile_pattern_.is_set()) return;
  const Locked locked(lock_);
  open_files();
  if (profile_.is_open()) use(profile_);
}

void Recorder::read_options() {
  if (std::exchange(has_read_options_, true)) return;
  // Not options(), which complains of bad settings: this may not even be a D program.
  const Options asked = parse_options(options_in_environment(), [](const char* /*problem*/) {});
  log_pattern_.set(asked.log);
  profile_pattern_.set(asked.profile);
  exit_snapshot_pattern_.set(asked.exit_snapshot);
  if (log_pattern_.is_set() || profile_pattern_.is_set() || exit_snapshot_pattern_.is_set())
    join_run();
}

void Recorder::start(gcx::Host& host, TypeNamer* namer) {
  read_options();
  has_program_ended_ = false;
  service_.open_to_visitors();
  if (host_ != nullptr) return;
  host_ = host.description();
  const gcx::Watch watch{options().snapshots || exit_snapshot_pattern_.is_set(),
                         profile_pattern_.is_set() ? Allocations::sample_interval() : 0};
  if (watch.each || watch.sample_interval != 0) {
    g_allocations.open(watch.each, namer)
        ? gcx::watch_allocations(watch)
        : message("there is no memory for a profile or snapshots");
  }
  const Locked locked(lock_);
  open_files();
}

void Recorder::open_files() {
  if (std::exchange(has_opened_files_, true)) return;
  if (log_pattern_.is_set()) log_.open(log_pattern_, host_);
  if (profile_pattern_.is_set()) profile_.open(profile_pattern_, host_);
}

void Recorder::before_pause() {
  with_profile([](Profile& profile) { profile.note_pause_ahead(); });
}

void Recorder::after_pause(const gcx::PauseTimes& times) {
  with_log([&](CollectionLog& log) { log.note_pause(times); });
}

void Recorder::after_cycle(const gcx::CycleReport& report, const gcx::Status& status) {
  with_log([&](CollectionLog& log) { log.note_end(report, status); });
  with_profile([&](Profile& profile) {
    profile.note_collection(report.cause == gcx::Cause::kProfile    ? "exit"
                            : report.kind == gcx::CycleKind::kMinor ? "minor"
                                                                    : "full");
  });
}

void Recorder::after_stall(const gcx::Stall& stall) {
  with_log([&](CollectionLog& log) { log.note_stall(stall); });
}

void Recorder::after_assist(Duration time) {
  with_log([&](CollectionLog& log) { log.note_assist(time); });
}

void Recorder::after_allocation(const gcx::WatchedAllocation& allocation) {
  if (!is_awake()) [[unlikely]]
    wake();
  if (const std::optional<Sample> sample = g_allocations.note(allocation))
    take_sample(*sample, allocation.notes);
}

// At the first watched allocation of a process. Threads and exit handlers are safe to make then.
void Recorder::wake() {
  if (thread::has_suspended_all() || is_awake_.exchange(true)) return;
  const ErrnoGuard errno_guard;
  expect_to_take(Rank::kMalloc);
  // Registered this late, it runs before the runtime's destructors take the roots away.
  if (!std::exchange(has_exit_handler_, true)) atexit([] { g_recorder.end_program(); });
  if (options().snapshots) service_.start();
}

[[gnu::noinline]] void Recorder::take_sample(const Sample& sample, gcx::ThreadNotes& notes) {
  const ErrnoGuard errno_guard;
  const Duration start = now();
  CallStack stack;
  stack.capture();
  const uint64_t generation = module_generation();
  RecordBuffer modules;
  if (generation != written_modules_) write_modules(modules, [](size_t, size_t) {});
  with_profile([&](Profile& profile) {
    if (!modules.bytes().empty() && modules.is_whole()) {
      profile.note_modules(modules.bytes());
      written_modules_ = generation;
    }
    profile.note_sample(sample, stack);
  });
  modules.release();
  g_allocations.note_cost(notes, start, now());
}

void Recorder::end_program() {
  // A callback that calls exit() is in the middle of a collection.
  if (!is_awake() || gcx::is_in_observer() || has_program_ended_.exchange(true)) return;
  const ErrnoGuard errno_guard;
  if (!thread::has_suspended_all()) service_.close_to_visitors();
  if (!exit_snapshot_pattern_.is_set() && !profile_pattern_.is_set()) return;
  gcx::Host& host = *gcx::host();
  if (!host.may_collect()) host.admit_visitor();
  if (exit_snapshot_pattern_.is_set()) write_snapshot_at_exit();
  // A program that has switched collections off may be hiding pointers.
  if (profile_pattern_.is_set() && gcx::are_collections_enabled())
    gcx::collect(gcx::Cause::kProfile);
  host.dismiss_visitor();
  with_profile([](Profile& profile) { profile.finish(); });
}

void Recorder::write_snapshot_at_exit() {
  if (!exit_snapshot_.claim(format::kSnapshot, exit_snapshot_pattern_, RecordFile::Readers::kOwner))
    return;
  if (const int error = write_snapshot(exit_snapshot_))
    message("the snapshot at exit is not whole: %s", describe_error(error));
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
  written_modules_ = 0;
  is_awake_ = false;
}

}  // namespace dgcx::record
