#include "gcx/process/process.h"

#include <pthread.h>

#include "arch/linux/fence.h"
#include "arch/linux/machine.h"
#include "base/options.h"
#include "gcx/alloc/blocks.h"
#include "gcx/check/checks.h"
#include "gcx/cycle/concurrent_mark.h"
#include "gcx/mutator/mutator.h"
#include "gcx/mutator/pause.h"
#include "gcx/process/fork.h"
#include "gcx/process/residence.h"
#include "record/records.h"

namespace dgcx::gcx {
namespace {

static_assert(std::is_trivially_destructible_v<Heap> && std::is_trivially_destructible_v<Roots> &&
              std::is_trivially_destructible_v<Finalizers> &&
              std::is_trivially_destructible_v<MarkingTeam> &&
              std::is_trivially_destructible_v<Tracking> &&
              std::is_trivially_destructible_v<ConcurrentMark>);

Mode mode_for(const Tuning& tuning) {
  return tuning.wants_short_pauses && !options().names_mode ? Mode::kConcurrent : options().mode;
}

size_t heap_capacity() {
  return options().max_heap != 0 ? options().max_heap
                                 : std::max(4 * arch::memory_size(), 16 * kGiB);
}

bool set_up_for(Host& host) {
  // A runtime cannot recover from running out of memory while it starts.
  if (!g_roots.open() || !reserve_own_mutator()) return false;
  if (g_host == nullptr) {
    g_checks = {options().verify, options().checksum, options().poison, options().stress};
    g_scavenger.set_enabled(options().scavenge);
    arch::prepare_fences();
    if (!g_markers.open() || !g_finalizers.open() || !g_heap.open(heap_capacity())) return false;
    if (!watch_for_forks()) return false;
  }
  g_host = &host;
  g_turns.allow_for_lost_turns(!host.exceptions_run_cleanups());
  g_records.start(host);
  return true;
}

}  // namespace

bool start(Host& host) {
  bool has_started = false;
  g_turns.during([&] { has_started = set_up_for(host); });
  if (has_started) pin_code();
  return has_started;
}

void forget_host_data() {
  {
    const CollectionLocked locked;
    const Quiescence quiescence;
    g_finalizers.cancel_all();
  }
  g_roots.clear();
}

Mode chosen_mode() { return mode_for(tuning()); }

const Tuning& tuning() {
  static constinit Tuning applied;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    applied = g_host->tuning();
    if (applied.start_disabled) g_pacer.disable();
    g_pacer.update([](SizingSettings& settings, Schedule& schedule) {
      schedule.set_mode(mode_for(applied));
      settings.min_growth = options().min_growth;
      settings.heap_factor = applied.heap_factor;
    });
    reserve(applied.initial_reserve);
  });
  return applied;
}

}  // namespace dgcx::gcx
