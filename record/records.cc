#include "record/records.h"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/errno_guard.h"
#include "base/message.h"
#include "record/modules.h"
#include "record/snapshot.h"

namespace dgcx::gcx {

static_assert(std::is_trivially_destructible_v<Records>);

void Records::read_options() {
  if (std::exchange(has_read_options_, true)) return;
  // Not options(), which complains of bad settings: this may not even be a D program.
  const Options asked = parse_options(options_in_environment(), [](const char* /*problem*/) {});
  log_pattern_.set(asked.log);
  profile_pattern_.set(asked.profile);
  exit_snapshot_pattern_.set(asked.exit_snapshot);
  if (log_pattern_.is_set() || profile_pattern_.is_set() || exit_snapshot_pattern_.is_set())
    join_run();
}

void Records::start(Host& host) {
  read_options();
  has_program_ended_ = false;
  service_.open_to_visitors();
  if (host_ != nullptr) return;
  host_ = host.description();
  const bool wants_types = options().snapshots || exit_snapshot_pattern_.is_set();
  if (wants_types || wants_samples()) {
    g_watches_allocations = g_types.open() && (!wants_types || g_block_types.open());
    if (!g_watches_allocations) message("there is no memory for a profile or snapshots");
  }
  const Locked locked(lock_);
  open_files();
}

void Records::open_files() {
  if (std::exchange(has_opened_files_, true)) return;
  if (log_pattern_.is_set()) log_.open(log_pattern_, host_);
  if (wants_samples()) profile_.open(profile_pattern_, host_);
}

void Records::wake() {
  if (thread::has_suspended_all() || is_awake_.exchange(true)) return;
  const ErrnoGuard errno_guard;
  expect_to_take(Rank::kMalloc);
  // Registered this late, it runs before the runtime's destructors take the roots away.
  if (!std::exchange(has_exit_handler_, true)) atexit([] { g_records.end_program(); });
  if (options().snapshots) service_.start();
}

void Records::note_collection(const CycleReport& report, size_t reclaimed_bytes) {
  if (wants_log()) {
    g_heap.lock().lock();
    const CycleOutcome outcome{cause_,
                               report,
                               g_heap.surviving_bytes(),
                               reclaimed_bytes,
                               g_heap.totals().touched_bytes,
                               g_limits.memory(),
                               chosen_mode(),
                               g_tracking.refusal()};
    g_heap.lock().unlock();
    with_log([&](CollectionLog& log) { log.note_end(outcome); });
  }
  with_profile([&](Profile& profile) {
    profile.note_collection(cause_ == Cause::kProfile          ? "exit"
                            : report.kind == CycleKind::kMinor ? "minor"
                                                               : "full");
  });
}

void Records::note_sample(const Sample& sample, const CallStack& stack) {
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
}

void Records::end_program() {
  // A callback that calls exit() is in the middle of a collection.
  if (!is_awake() || t_in_observer || has_program_ended_.exchange(true)) return;
  const ErrnoGuard errno_guard;
  if (!thread::has_suspended_all()) service_.close_to_visitors();
  if (!exit_snapshot_pattern_.is_set() && !wants_samples()) return;
  if (!g_host->may_collect()) g_host->admit_visitor();
  if (exit_snapshot_pattern_.is_set()) write_snapshot_at_exit();
  // A program that has switched collections off may be hiding pointers.
  if (wants_samples() && g_pacer.is_enabled()) fullcollectshell(Cause::kProfile);
  g_host->dismiss_visitor();
  with_profile([](Profile& profile) { profile.finish(); });
}

void Records::write_snapshot_at_exit() {
  if (!exit_snapshot_.claim(format::kSnapshot, exit_snapshot_pattern_, RecordFile::Readers::kOwner))
    return;
  if (const int error = write_snapshot(exit_snapshot_))
    message("the snapshot at exit is not whole: %s", describe_error(error));
}

void Records::finish(Host* host) {
  if (host == nullptr) return;
  if (options().stats) print_summary(*host);
  if (host_ == nullptr) start(*host);
  if (!has_opened_files_) return;  // The child of a fork, with nothing to tell.
  with_log([](CollectionLog& log) { log.finish(); });
  with_profile([](Profile& profile) { profile.finish(); });
}

void Records::forget() {
  if (!has_opened_files_ && !is_awake()) return;
  log_.forget();
  profile_.forget();
  service_.forget();
  has_opened_files_ = false;
  written_modules_ = 0;
  is_awake_ = false;
  restart_watching();
}

}  // namespace dgcx::gcx
