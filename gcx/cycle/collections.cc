#include "gcx/cycle/collections.h"

#include <cstring>

#include "arch/cpu/registers.h"
#include "base/errno_guard.h"
#include "base/stack.h"

namespace dgcx::gcx {

[[gnu::noinline]] bool Collections::fullcollectshell(Cause cause) {
  constexpr size_t kSmallFibersRoom = 4 * kKiB - 288;
  arch::Registers registers;
  arch::capture(registers);
  const bool has_kept = fullcollect(cause, arch::stack_pointer());
  // Marking and finalizing leave pointers there. A collection itself takes about this much stack.
  scrub_dead_frames<std::clamp(less(kSmallFibersRoom, sizeof registers), kKiB, 3 * kKiB)>();
  explicit_bzero(&registers, sizeof registers);  // Also rules out a tail call.
  return has_kept;
}

// A request that would overrun a concurrent cycle's runway by itself waits for the cycle's end. Or
// each such block would be marked in its turn, and the cycle would never catch up.
void Collections::pay_dues_now(size_t bytes) {
  constexpr int kMostSteps = 64;  // Those who hold the work may have been suspended.
  for (int step = 0; step < kMostSteps && pacer_.is_enabled(); ++step) {
    if (planner_.is_due()) {
      if (!cycle_.is_under_way()) {
        if (!sweep_ahead(bytes)) return;
        planner_.note_trigger(bytes);
      }
      fullcollectshell(Cause::kGrowth);
    } else if (cycle_.phase() == Cycle::Phase::kMarking) {
      background_.assist(bytes, cycle_.rounds().would_be_overrun_by(bytes));
    }
    if (!cycle_.is_under_way() || !cycle_.rounds().would_be_overrun_by(bytes)) return;
  }
}

// A cycle cannot begin until the last one's sweep is finished. Where stalls are to be short, that
// is spread over several requests. Returns whether it is done, or may be left to the cycle.
bool Collections::sweep_ahead(size_t bytes) {
  constexpr Duration kLeast = std::chrono::microseconds(250);
  constexpr size_t kBytesPerLeast = 64 * kKiB;
  return !planner_.keeps_stalls_short() ||
         heap_.sweep_until(now() + kLeast * (1 + std::min(bytes, kGiB) / kBytesPerLeast));
}

[[gnu::noinline]] bool Collections::fullcollect(Cause cause, uintptr_t stack_top) {
  if (!may_collect_now()) return false;
  thread::enroll();  // So that the threads which it starts do not outlast it.
  planner_.apply_tuning();
  if (cause == Cause::kExplicit) setup_.listener->on_slow_path();
  const Duration entered = now();
  Yield yield = collect_once(cause, stack_top, entered);
  // Whoever asks for a collection wants the memory back, if a second one is cheap beside that.
  if (cause == Cause::kExplicit && !t_in_finalizer &&
      yield.kept_for_finalizers > std::max(yield.scanned_bytes, kMiB))
    yield = collect_once(cause, stack_top, entered);
  return yield.kept_for_finalizers != 0;
}

// One pause, and the finalizers that it finds.
Collections::Yield Collections::collect_once(Cause cause, uintptr_t stack_top, Duration entered) {
  const ErrnoGuard errno_guard;
  Stall stall{.cause = cause, .entered = entered, .began = now()};
  pauses_.give_other_threads_a_breather();
  std::optional<Yield> yield;
  const auto hold_roots = [&](Turns::Work work) { setup_.host->hold_roots(work); };
  const auto pause = [&] { yield = pause_if_wanted(cause, stack_top); };
  const auto finalize = [&] {
    if (!yield) return;
    if (cause != Cause::kShutdown) start_threads_after_pause();
    stall.collected = now();
    finalizers_.run_queued();
    stall.finalized = now();
    observers_.tell_end();
  };
  while (!yield) {
    if (cause == Cause::kGrowth && !is_still_due_when_free()) return {};
    bool is_ready = false;
    turns_.during([&] { is_ready = get_ready(cause); });
    if (!is_ready) return {};
    turns_.during(hold_roots, pause, finalize);
  }
  if (cause == Cause::kExplicit || cause == Cause::kExplicitMinor) heap_.finish_sweep();
  stall.ended = now();
  setup_.listener->after_stall(stall);
  return *yield;
}

// Each turn's end wakes every thread that waits. So if each of those took a turn, only to learn
// that another had collected, the work would grow with the square of their number.
bool Collections::is_still_due_when_free() {
  while (!t_has_turn && !turns_.is_free() && turns_.wait()) {
    if (!planner_.is_due()) return false;
  }
  return true;
}

// Returns whether a pause is wanted.
bool Collections::get_ready(Cause cause) {
  if (const Locked locked(collection_lock_); !planner_.is_wanted(cause)) return false;
  planner_.prepare_tracking(cause);
  collection_lock_.lock();
  const unsigned helpers = planner_.order_for(cause).helpers;
  collection_lock_.unlock();
  if (t_has_turn) markers_.helpers().staff(helpers);
  observers_.tell_begin();
  return true;
}

std::optional<Collections::Yield> Collections::pause_if_wanted(Cause cause, uintptr_t stack_top) {
  const Locked locked(collection_lock_);
  if (!planner_.is_wanted(cause) || !observers_.have_heard_begin()) return {};
  const bool ends_cycle = planner_.ends_cycle(cause);
  const Order order = planner_.order_for(cause);
  const CycleReport* report = ends_cycle ? pauses_.try_to_finish_cycle(order.helpers, stack_top)
                                         : pauses_.begin_cycle(order, stack_top);
  return report != nullptr ? Yield{report->measured.scanned_bytes, report->kept_for_finalizers}
                           : Yield{};
}

void Collections::start_threads_after_pause() {
  if (!cycle_.is_under_way()) return footprint_.review_after_cycle();
  if (t_has_turn) background_.threads().staff(planner_.background_threads());
  background_.wake_threads();
}

void Collections::disable() {
  pacer_.disable();
  turns_.wait();
}

}  // namespace dgcx::gcx
