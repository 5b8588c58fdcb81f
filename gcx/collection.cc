#include "gcx/collection.h"

#include "arch/machine.h"
#include "arch/registers.h"
#include "base/errno_guard.h"
#include "gcx/breather.h"
#include "gcx/cycle.h"
#include "gcx/statistics.h"

namespace dgcx::gcx {
namespace {

using IfBusy = Finalizers::IfBusy;

constinit Breather g_breather;
size_t g_last_scanned_bytes = 0;  // Guarded by the collection lock.

bool recruit_helpers() {
  // Until a collection has measured it, assume that everything allocated needs scanning.
  const size_t expected = g_last_scanned_bytes != 0 ? g_last_scanned_bytes
                                                    : std::max<ptrdiff_t>(g_heap.growth(), 0) / 4;
  if (helpers_worth_using(expected, tuning().max_helpers) == 0) return false;
  const unsigned helpers =
      helpers_worth_using(expected, std::min(arch::usable_cpus() - 1, tuning().max_helpers));
  g_markers.recruit(helpers);
  return helpers != 0;
}

// Needs the collection lock.
CycleResult run_cycle(CycleKind kind, uintptr_t stack_top) {
  const ErrnoGuard errno_guard;
  g_observers.notify({});
  const Duration started = now();
  g_heap.finish_sweep();
  const bool in_parallel = recruit_helpers();
  const Duration stopping = now();
  CycleResult result;
  size_t reclaimed = 0;
  {
    const Pause pause;
    Cycle cycle(kind);
    cycle.begin(pause, stack_top, in_parallel);
    cycle.drain();
    result = cycle.finish(pause);
    if (kind == CycleKind::kFull)
      reclaimed = note_survivors(pause, result.measured.live_bytes + result.kept_for_finalizers);
  }
  const Duration paused = now() - stopping;
  g_breather.note_pause(stopping, stopping + paused);
  g_last_scanned_bytes = result.measured.scanned_bytes;
  g_pacer.update([&](SizingSettings& /*settings*/, HeapMeasurements& measured) {
    measured = result.measured;
  });
  g_markers.trim();
  note_collection(now() - started, paused);
  g_observers.notify({CollectionEvent::Phase::kEnd, result.measured.live_bytes, reclaimed, paused});
  return result;
}

// Returns whether most of what survived did so only for the finalizers' sake.
bool collect_once(Cause cause, uintptr_t stack_top) {
  g_breather.wait();
  const CollectionLocked locked;
  if (!g_host->may_collect()) return false;  // The host may have shut down during the wait.
  if (cause == Cause::kGrowth && !g_pacer.is_due(g_heap.growth())) return false;
  const CycleResult result =
      run_cycle(cause == Cause::kShutdown ? CycleKind::kFinalizeOnly : CycleKind::kFull, stack_top);
  return result.kept_for_finalizers > std::max(result.measured.live_bytes, kMiB);
}

IfBusy patience_for(Cause cause) {
  if (cause == Cause::kGrowth || cause == Cause::kStress) return IfBusy::kLeave;
  // The thread that has the turn may be suspended, or may have been thrown out of it.
  const bool turn_will_end = g_host->exceptions_run_cleanups() && !thread::has_suspended_all();
  return cause != Cause::kOutOfMemory && turn_will_end ? IfBusy::kWait : IfBusy::kThrottle;
}

}  // namespace

[[gnu::noinline]] void fullcollectshell(Cause cause) {
  arch::Registers registers;
  arch::capture(registers);
  fullcollect(cause, arch::stack_pointer());
  asm volatile("" : : "m"(registers));  // Rules out a tail call, which would give up this frame.
}

[[gnu::noinline]] void fullcollect(Cause cause, uintptr_t stack_top) {
  if (!may_collect_now()) return;
  tuning();
  const bool mostly_finalizable = collect_once(cause, stack_top);
  g_finalizers.run_pending(*g_host, patience_for(cause));
  if (cause != Cause::kExplicit) return;
  // Whoever asks for a collection wants the memory back, and a second one is cheap here.
  if (mostly_finalizable && !t_in_finalizer) {
    collect_once(cause, stack_top);
    g_finalizers.run_pending(*g_host, patience_for(cause));
  }
  g_heap.finish_sweep();
}

bool may_collect_now() { return g_host->may_collect() && !g_collection_lock.is_mine(); }

void collect_if_due() {
  if (g_finalizers.has_pending() && may_collect_now())
    g_finalizers.run_pending(*g_host, IfBusy::kThrottle);
  fullcollectshell(Cause::kGrowth);
}

void recycle_quarantine() {
  const ErrnoGuard errno_guard;
  const CollectionLocked locked;
  if (!g_host->may_collect()) return;
  const Pause pause;
  g_host->forget_dead_blocks(
      [](const void* block) { return static_cast<bool>(g_heap.find(block)); });
  g_heap.release_quarantine();
}

}  // namespace dgcx::gcx
