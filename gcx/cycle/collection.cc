#include "gcx/cycle/collection.h"

#include <cstring>

#include "arch/cpu/registers.h"
#include "base/errno_guard.h"
#include "base/stack.h"
#include "gcx/cycle/concurrent_mark.h"
#include "gcx/cycle/driver.h"
#include "gcx/process/fork.h"
#include "record/records.h"

namespace dgcx::gcx {
namespace {

using Phase = ConcurrentMark::Phase;

bool is_automatic(Cause cause) { return cause == Cause::kGrowth || cause == Cause::kStress; }

size_t g_stress_count = 0;  // Guarded by the collection lock.

// Whether there is anything to do, as things stand now. Needs the collection lock.
bool is_wanted(Cause cause) {
  if (!g_host->may_collect()) return false;  // The host may have shut down meanwhile.
  if (!is_automatic(cause)) return true;
  if (!g_pacer.is_enabled()) return false;
  if (cause == Cause::kStress) return true;
  return g_concurrent.is_under_way() ? g_concurrent.phase() == Phase::kReady
                                     : g_pacer.is_due(g_heap);
}

bool ends_concurrent_cycle(Cause cause) {
  return is_automatic(cause) && g_concurrent.is_under_way();
}

// Needs the collection lock.
CycleKind kind_for(Cause cause, const Plan& plan) {
  if (ends_concurrent_cycle(cause)) return CycleKind::kConcurrent;
  switch (cause) {
    case Cause::kGrowth:
      return plan.kind;
    case Cause::kStress:
      return plan.allows_minor && g_stress_count % 4 != 3 ? CycleKind::kMinor : plan.full_kind;
    case Cause::kExplicitMinor:
      return plan.allows_minor ? CycleKind::kMinor : CycleKind::kFull;
    case Cause::kShutdown:
      return CycleKind::kFinalizeOnly;
    default:
      return CycleKind::kFull;
  }
}

Plan plan_for(Cause cause) {
  return cause == Cause::kShutdown || ends_concurrent_cycle(cause) ? Plan{} : prepare_plan();
}

// Does what may take foreign locks: starts threads, and tells the observers. Returns whether a
// pause is wanted.
bool get_ready(Cause cause) {
  const auto if_wanted = [&](auto result) {
    const CollectionLocked locked;
    return is_wanted(cause) ? std::optional(result()) : std::nullopt;
  };
  if (!if_wanted([] { return true; })) return false;
  if (cause != Cause::kShutdown) start_tracking_if_planned();
  const std::optional<CycleKind> kind = if_wanted([&] { return kind_for(cause, plan_for(cause)); });
  if (!kind) return false;
  start_markers_for(*kind);
  g_observers.tell_begin();
  return true;
}

// Needs the collection lock. There is a result only from a cycle that took this one full pause.
CycleResult run_pause(Cause cause, uintptr_t stack_top) {
  g_cycle.set_finalizes(cause != Cause::kProfile);
  if (ends_concurrent_cycle(cause)) {
    try_to_finish_concurrent_cycle(stack_top);
    return {};
  }
  const Plan plan = plan_for(cause);
  const CycleKind kind = kind_for(cause, plan);
  if (cause == Cause::kStress) ++g_stress_count;
  g_records.note_cause(cause);
  if (kind == CycleKind::kConcurrent) {
    begin_concurrent_cycle(plan.runway, stack_top);
  } else if (kind == CycleKind::kMinor) {
    const bool may_go_on = is_automatic(cause) && plan.full_kind == CycleKind::kConcurrent;
    collect_minor(may_go_on ? &plan.runway : nullptr, stack_top);
  } else {
    return collect_in_one_pause(kind, stack_top);
  }
  return {};
}

// One pause, and the finalizers that it finds. Returns as run_pause().
CycleResult collect_once(Cause cause, uintptr_t stack_top, Duration entered) {
  const ErrnoGuard errno_guard;
  Stall stall{.entered = entered, .began = now()};
  give_other_threads_a_breather();
  std::optional<CycleResult> result;
  const auto pause = [&] {
    const CollectionLocked locked;
    // Another thread may have collected since this one got ready.
    if (is_wanted(cause) && g_observers.have_heard_begin()) result = run_pause(cause, stack_top);
  };
  const auto finalize = [&] {
    if (!result) return;
    if (cause != Cause::kShutdown) start_threads_after_pause();
    stall.collected = now();
    g_finalizers.run_queued(*g_host);
    stall.finalized = now();
    g_observers.tell_end();
  };
  while (!result) {
    bool is_ready = false;
    g_turns.during([&] { is_ready = get_ready(cause); });
    if (!is_ready) return {};
    g_turns.during([](Turns::Work work) { g_host->hold_roots(work); }, pause, finalize);
  }
  if (cause == Cause::kExplicit || cause == Cause::kExplicitMinor) g_heap.finish_sweep();
  stall.ended = now();
  g_records.with_log([&](CollectionLog& log) { log.note_stall(stall); });
  return *result;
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

}  // namespace

[[gnu::noinline]] bool fullcollectshell(Cause cause) {
  constexpr size_t kSmallFibersRoom = 4 * kKiB - 288;
  arch::Registers registers;
  arch::capture(registers);
  const bool has_kept = fullcollect(cause, arch::stack_pointer());
  // Marking and finalizing leave pointers there. A collection itself takes about this much stack.
  scrub_dead_frames<std::clamp(less(kSmallFibersRoom, sizeof registers), kKiB, 3 * kKiB)>();
  explicit_bzero(&registers, sizeof registers);  // Also rules out a tail call.
  return has_kept;
}

[[gnu::noinline]] bool fullcollect(Cause cause, uintptr_t stack_top) {
  if (!may_collect_now()) return false;
  notice_fork();
  tuning();
  const Duration entered = now();
  CycleResult result = collect_once(cause, stack_top, entered);
  // Whoever asks for a collection wants the memory back, if a second one is cheap beside that.
  if (cause == Cause::kExplicit && !t_in_finalizer &&
      result.kept_for_finalizers > std::max(result.report.measured.scanned_bytes, kMiB))
    result = collect_once(cause, stack_top, entered);
  return result.kept_for_finalizers != 0;
}

bool may_collect_now() { return g_host->may_collect() && !t_in_observer; }

void pay_dues(size_t bytes) {
  const Phase phase = g_concurrent.phase();
  if (phase == Phase::kMarking && g_pacer.is_enabled()) [[unlikely]]
    assist([&] { g_concurrent.assist(bytes); });
  const bool is_due = phase == Phase::kReady ? g_pacer.is_enabled()
                                             : phase != Phase::kMarking && g_pacer.is_due(g_heap);
  if (is_due) [[unlikely]]
    fullcollectshell(Cause::kGrowth);
}

void disable_collections() {
  g_pacer.disable();
  g_turns.wait();
}

void enable_collections() { g_pacer.enable(); }

void start_tracking_if_asked() {
  static constinit std::atomic<bool> has_run{false};
  if (chosen_mode() == Mode::kAuto || chosen_mode() == Mode::kStopTheWorld ||
      has_run.exchange(true))
    return;
  const ErrnoGuard errno_guard;
  g_turns.during(start_tracking_if_planned);
  const CollectionLocked locked;
  prepare_plan();
}

void recycle_quarantine() {
  const ErrnoGuard errno_guard;
  const CollectionLocked locked;
  if (!g_host->may_collect()) return;
  const Pause pause;
  g_host->forget_dead_blocks(
      [](const void* block) { return static_cast<bool>(g_heap.spans().find(block)); });
  g_heap.release_quarantine();
}

}  // namespace dgcx::gcx
