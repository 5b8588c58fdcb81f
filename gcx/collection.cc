#include "gcx/collection.h"

#include <cstring>

#include "arch/registers.h"
#include "base/errno_guard.h"
#include "gcx/concurrent_mark.h"
#include "gcx/driver.h"
#include "gcx/record/records.h"

namespace dgcx::gcx {
namespace {

using IfBusy = Finalizers::IfBusy;
using Phase = ConcurrentMark::Phase;

bool is_automatic(Cause cause) { return cause == Cause::kGrowth || cause == Cause::kStress; }

// Needs the collection lock.
CycleKind kind_for(Cause cause, const Plan& plan) {
  static constinit size_t stress_count = 0;
  switch (cause) {
    case Cause::kGrowth:
      return plan.kind;
    case Cause::kStress:
      return plan.allows_minor && ++stress_count % 4 != 0 ? CycleKind::kMinor : plan.full_kind;
    case Cause::kExplicitMinor:
      return plan.allows_minor ? CycleKind::kMinor : CycleKind::kFull;
    case Cause::kShutdown:
      return CycleKind::kFinalizeOnly;
    default:
      return CycleKind::kFull;
  }
}

// Returns whether most of what survived did so only for the finalizers' sake.
bool collect_once(Cause cause, uintptr_t stack_top) {
  const ErrnoGuard errno_guard;
  give_other_threads_a_breather();
  const CollectionLocked locked;
  if (!g_host->may_collect()) return false;  // The host may have shut down during the wait.
  if (is_automatic(cause) && g_concurrent.is_under_way()) {
    if (cause == Cause::kStress || g_concurrent.phase() == Phase::kReady)
      try_to_finish_concurrent_cycle(stack_top);
    return false;
  }
  const Plan plan = cause == Cause::kShutdown ? Plan{} : prepare_plan();
  if (cause == Cause::kGrowth && !g_pacer.is_due(g_heap)) return false;
  const CycleKind kind = kind_for(cause, plan);
  g_records.note_cause(cause);
  if (kind == CycleKind::kConcurrent) {
    begin_concurrent_cycle(plan.runway, stack_top);
    return false;
  }
  if (kind == CycleKind::kMinor) {
    const bool may_go_on = is_automatic(cause) && plan.full_kind == CycleKind::kConcurrent;
    collect_minor(may_go_on ? &plan.runway : nullptr, stack_top);
    return false;
  }
  const CycleResult result = collect_in_one_pause(kind, stack_top);
  return result.kept_for_finalizers > std::max(result.report.measured.live_bytes, kMiB);
}

// Where pauses are short, so is each share of the finalizers. A span yields fewer blocks.
size_t finalizers_per_turn() { return g_tracking.is_on() ? 2 * kMaxStateBytes : SIZE_MAX; }

void run_finalizers_after(Cause cause) {
  if (cause == Cause::kProfile) return;
  if (is_automatic(cause))
    return g_finalizers.run_pending(*g_host, IfBusy::kLeave, finalizers_per_turn());
  // The thread that has the turn may be suspended, or may have been thrown out of it.
  const bool turn_will_end = g_host->exceptions_run_cleanups() && !thread::has_suspended_all();
  g_finalizers.run_pending(
      *g_host, cause != Cause::kOutOfMemory && turn_will_end ? IfBusy::kWait : IfBusy::kThrottle);
}

// Returns as collect_once().
bool take_turn(Cause cause, uintptr_t stack_top, Duration entered) {
  Turn turn{.entered = entered, .began = now()};
  const bool mostly_finalizable = collect_once(cause, stack_top);
  turn.collected = now();
  run_finalizers_after(cause);
  turn.finalized = now();
  if (cause == Cause::kExplicit || cause == Cause::kExplicitMinor) g_heap.finish_sweep();
  turn.ended = now();
  g_records.with_log([&](CollectionLog& log) { log.note_turn(turn); });
  return mostly_finalizable;
}

// Does work that an allocation has been made to wait for.
template <typename Work>
void assist(Work work) {
  if (!g_records.wants_log()) return work();
  const Duration start = now();
  work();
  const Duration time = now() - start;
  g_records.with_log([&](CollectionLog& log) { log.note_assist(time); });
}

// Marking and finalizing leave pointers below the caller's frame. The program's next frames would
// lie over them without writing every slot, and so keep garbage alive. A collection itself takes
// more stack than this.
[[gnu::noinline]] __attribute__((no_sanitize("address"))) void scrub_dead_frames() {
  std::array<std::byte, 2 * kKiB * kFrameScale> frames;
  explicit_bzero(frames.data(), frames.size());
}

}  // namespace

[[gnu::noinline]] void fullcollectshell(Cause cause) {
  arch::Registers registers;
  arch::capture(registers);
  fullcollect(cause, arch::stack_pointer());
  scrub_dead_frames();
  explicit_bzero(&registers, sizeof registers);  // Also rules out a tail call.
}

[[gnu::noinline]] void fullcollect(Cause cause, uintptr_t stack_top) {
  if (!may_collect_now()) return;
  tuning();
  const Duration entered = now();
  // Whoever asks for a collection wants the memory back, and a second one is cheap here.
  if (take_turn(cause, stack_top, entered) && cause == Cause::kExplicit && !t_in_finalizer)
    take_turn(cause, stack_top, entered);
}

bool may_collect_now() { return g_host->may_collect() && !g_collection_lock.is_mine(); }

void pay_dues(size_t bytes) {
  const Phase phase = g_concurrent.phase();
  if (phase == Phase::kMarking && g_pacer.is_enabled()) [[unlikely]]
    assist([&] { g_concurrent.assist(bytes); });
  const bool is_due = phase == Phase::kReady ? g_pacer.is_enabled()
                                             : phase != Phase::kMarking && g_pacer.is_due(g_heap);
  if (g_finalizers.has_pending() && may_collect_now()) [[unlikely]] {
    assist([&] {
      g_finalizers.run_pending(*g_host, is_due ? IfBusy::kThrottle : IfBusy::kLeave,
                               finalizers_per_turn());
    });
    scrub_dead_frames();
  }
  if (is_due) [[unlikely]]
    fullcollectshell(Cause::kGrowth);
}

void start_tracking_if_asked() {
  static constinit std::atomic<bool> has_run{false};
  if (chosen_mode() == Mode::kAuto || chosen_mode() == Mode::kStopTheWorld ||
      has_run.exchange(true))
    return;
  const ErrnoGuard errno_guard;
  const CollectionLocked locked;
  prepare_plan();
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
