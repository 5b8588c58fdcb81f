#include "gcx/cycle/driver.h"

#include <optional>
#include <utility>

#include "base/message.h"
#include "gcx/cycle/concurrent_mark.h"
#include "gcx/cycle/statistics.h"
#include "gcx/footprint/footprint.h"
#include "gcx/policy/breather.h"
#include "record/records.h"

namespace dgcx::gcx {
namespace {

using Phase = ConcurrentMark::Phase;

// A few milliseconds of marking.
constexpr size_t kPauseBudget = 6 * kMiB;

// All guarded by the collection lock.
constinit Breather g_breather;
size_t g_last_full_scanned_bytes = 0;
Duration g_cycle_start{};

unsigned spare_cpus() { return std::min(g_limits.cpus() - 1, tuning().max_helpers); }

size_t expected_work(CycleKind kind) {
  if (kind == CycleKind::kMinor) return g_heap.spans().nursery().scanned_bytes();
  // Until a collection has measured it, assume that everything allocated needs scanning.
  return g_last_full_scanned_bytes != 0 ? g_last_full_scanned_bytes
                                        : std::max<ptrdiff_t>(g_heap.growth(), 0) / 4;
}

unsigned helpers_for(CycleKind kind) {
  const size_t expected = expected_work(kind);
  return helpers_worth_using(expected, tuning().max_helpers) == 0
             ? 0
             : helpers_worth_using(expected, spare_cpus());
}

void open_cycle(CycleKind kind) {
  g_cycle_start = now();
  g_heap.finish_sweep();
  if (kind != CycleKind::kFinalizeOnly) review_footprint_before_cycle();
}

void close_cycle(CycleReport report, size_t reclaimed, Duration last_pause) {
  report.start = g_cycle_start;
  report.end = now();
  report.was_tracked = g_tracking.is_on() && g_tracking.refusal() == nullptr;
  if (report.kind != CycleKind::kMinor) g_last_full_scanned_bytes = report.measured.scanned_bytes;
  const Plan next = g_pacer.update(
      [&](const SizingSettings& settings, Schedule& schedule) { schedule.note(settings, report); });
  if (!next.needs_tracking) {
    g_tracking.stop();
  } else if (!next.allows_minor && report.kind != CycleKind::kFinalizeOnly) {
    g_tracking.relax();
  }
  g_markers.trim();
  note_collection(report);
  g_records.note_collection(report, reclaimed);
  g_observers.note_end(
      {CollectionEvent::Phase::kEnd, report.measured.live_bytes, reclaimed, last_pause});
}

// Calls work(const Pause&, PauseTimes&) with the world stopped. That returns the result if it has
// finished the cycle.
template <typename Work>
std::optional<CycleResult> in_pause(Work work) {
  PauseTimes times;
  std::optional<CycleResult> result;
  size_t reclaimed = 0;
  const bool was_under_way = g_concurrent.is_under_way();
  g_records.with_profile([](Profile& profile) { profile.note_pause_ahead(); });
  const Duration start = now();
  {
    const Pause pause;
    times.stopping = now() - start;
    result = work(pause, times);
    if (result && result->report.kind != CycleKind::kFinalizeOnly)
      reclaimed = note_survivors(pause, g_heap.surviving_bytes());
  }
  times.whole = now() - start;
  times.marks_everything = result && (result->report.kind == CycleKind::kFull ||
                                      result->report.kind == CycleKind::kFinalizeOnly);
  if (result) result->report.took_one_pause = times.marks_everything || !was_under_way;
  g_breather.note_pause(start, start + times.whole);
  note_pause(times);
  g_records.with_log([&](CollectionLog& log) { log.note_pause(start, times); });
  if (result) close_cycle(result->report, reclaimed, times.whole);
  return result;
}

bool harvest(bool (Tracking::*how)(), PauseTimes& times) {
  const Duration start = now();
  const bool known = g_tracking.is_on() && g_tracking.refusal() == nullptr && (g_tracking.*how)();
  times.harvesting = now() - start;
  return known;
}

// Returns whether there was one.
bool abandon_concurrent_cycle(const Pause& pause) {
  if (g_concurrent.phase() == Phase::kOff) return false;
  g_concurrent.end(pause);
  g_cycle.abandon(pause);
  return true;
}

CycleResult mark_and_finish(const Pause& pause, bool in_parallel, uintptr_t stack_top) {
  g_cycle.commit(pause, in_parallel);
  g_cycle.add_roots(pause, stack_top);
  return g_cycle.finish(pause);
}

// Returns whether the budget was enough for all the work that there is.
bool mark_from_roots(const Pause& pause, uintptr_t stack_top, size_t budget) {
  g_cycle.add_roots(pause, stack_top);
  g_markers.lead().mark_slice(budget);
  return g_markers.is_idle();
}

void fall_back_to_stopping(const char* reason) {
  static constinit const char* told = nullptr;
  g_pacer.update([&](SizingSettings& /*settings*/, Schedule& schedule) {
    if (schedule.mode() == Mode::kStopTheWorld) return;
    if (schedule.mode() != Mode::kAuto && (options().names_mode || tuning().wants_short_pauses) &&
        std::exchange(told, reason) != reason) {
      message("running in mode stw, not %s: writes cannot be tracked, since %s",
              name_of(schedule.mode()), reason);
    }
    if (!g_tracking.refusal_may_pass()) schedule.set_mode(Mode::kStopTheWorld);
  });
}

}  // namespace

void start_tracking_if_planned() {
  if (t_has_turn && g_pacer.plan().needs_tracking && !thread::has_suspended_all())
    g_tracking.start();
}

void start_markers_for(CycleKind kind) {
  unsigned helpers = 0;
  {
    const CollectionLocked locked;
    if (kind != CycleKind::kFinalizeOnly) g_limits.refresh();
    helpers = helpers_for(kind);
  }
  if (t_has_turn) g_markers.helpers().staff(helpers);
}

void start_threads_after_pause() {
  if (!g_concurrent.is_under_way()) return review_footprint_after_cycle();
  if (t_has_turn) g_concurrent.recruit(divide_up(spare_cpus(), 4));
  g_concurrent.wake_threads();
}

Plan prepare_plan() {
  if (const char* refusal = g_tracking.refusal()) {
    fall_back_to_stopping(refusal);
    if (!g_concurrent.is_under_way()) g_tracking.stop();
  }
  const Plan plan = g_pacer.plan();
  return g_tracking.is_on() && g_tracking.refusal() == nullptr
             ? plan
             : Plan{.allowance = plan.allowance, .runway = {}};
}

CycleResult collect_in_one_pause(CycleKind kind, uintptr_t stack_top) {
  open_cycle(kind);
  const bool in_parallel = helpers_for(kind) != 0;
  return *in_pause([&](const Pause& pause, PauseTimes& times) {
    abandon_concurrent_cycle(pause);
    // This mark reads everything anyway, but the next minor one should not have to.
    if (harvest(&Tracking::harvest_all, times)) g_tracking.update_shadow();
    g_cycle.begin(pause, kind);
    return std::optional(mark_and_finish(pause, in_parallel, stack_top));
  });
}

void collect_minor(const Runway* runway, uintptr_t stack_top) {
  open_cycle(CycleKind::kMinor);
  const bool in_parallel = helpers_for(CycleKind::kMinor) != 0;
  in_pause([&](const Pause& pause, PauseTimes& times) -> std::optional<CycleResult> {
    if (abandon_concurrent_cycle(pause) || !harvest(&Tracking::harvest_beside_nursery, times)) {
      g_cycle.begin(pause, CycleKind::kFull);
      return mark_and_finish(pause, in_parallel, stack_top);
    }
    g_cycle.begin(pause, CycleKind::kMinor);
    const size_t written = g_cycle.add_written(pause);
    std::optional<CycleResult> result;
    if (runway == nullptr || written + expected_work(CycleKind::kMinor) <= 2 * kPauseBudget) {
      result = mark_and_finish(pause, in_parallel, stack_top);
    } else if (mark_from_roots(pause, stack_top, written < kPauseBudget ? kPauseBudget : 0)) {
      g_cycle.commit(pause, in_parallel);
      result = g_cycle.finish(pause);
    } else {
      g_concurrent.begin(pause, *runway);
    }
    g_tracking.update_shadow();
    return result;
  });
}

void begin_concurrent_cycle(const Runway& runway, uintptr_t stack_top) {
  open_cycle(CycleKind::kConcurrent);
  in_pause([&](const Pause& pause, PauseTimes& /*times*/) {
    abandon_concurrent_cycle(pause);
    g_cycle.begin(pause, CycleKind::kConcurrent);
    g_cycle.add_roots(pause, stack_top);
    g_concurrent.begin(pause, runway);
    return std::optional<CycleResult>();
  });
}

void try_to_finish_concurrent_cycle(uintptr_t stack_top) {
  const bool in_parallel = helpers_for(CycleKind::kConcurrent) != 0;
  in_pause([&](const Pause& pause, PauseTimes& times) -> std::optional<CycleResult> {
    if (!g_concurrent.is_under_way()) return {};
    // What only a stack has held since the last pause has not been marked at all.
    if (!mark_from_roots(pause, stack_top, kPauseBudget / 2) && g_concurrent.may_retreat()) {
      g_concurrent.retreat(pause);
      return {};
    }
    if (!harvest(&Tracking::harvest_all, times)) {
      g_concurrent.end(pause, Phase::kVoid);
      return {};
    }
    std::optional<CycleResult> result;
    if (g_cycle.add_written(pause) > 2 * g_concurrent.last_round_bytes() + kPauseBudget &&
        g_concurrent.may_retreat()) {
      g_concurrent.retreat(pause);
    } else {
      g_concurrent.end(pause);
      g_cycle.commit(pause, in_parallel);
      result = g_cycle.finish(pause);
    }
    g_tracking.update_shadow();
    return result;
  });
}

void give_other_threads_a_breather() { g_breather.wait(); }

}  // namespace dgcx::gcx
