#include "gcx/cycle/pauses.h"

#include "base/errno_guard.h"

namespace dgcx::gcx {
namespace {

Miss reason_for_missing(Duration goal, const PauseTimes& times) {
  if (goal == Duration{} || times.whole <= goal) return Miss::kNone;
  if (times.miss != Miss::kNone && times.marking() > times.whole - goal) return times.miss;
  return std::max(
             {std::pair(times.stopping, Miss::kStopping),
              std::pair(times.harvesting, Miss::kFindingWrites),
              std::pair(times.roots, Miss::kRoots),
              std::pair(times.marking(), times.miss == Miss::kNone ? Miss::kMarking : times.miss)})
      .second;
}

}  // namespace

CycleReport* Pauses::begin_cycle(const Order& order, uintptr_t stack_top) {
  cycle_start_ = now();
  longest_pause_ = {};
  heap_.finish_sweep();
  if (order.kind != CycleKind::kFinalizeOnly) footprint_.review_before_cycle();
  return run(stack_top, [&](Pause& pause) { return cycle_.begin(pause, order); });
}

CycleReport* Pauses::try_to_finish_cycle(unsigned helpers, uintptr_t stack_top) {
  return run(stack_top, [&](Pause& pause) { return cycle_.try_to_finish(pause, helpers); });
}

CycleReport* Pauses::run(uintptr_t stack_top, Step step) {
  setup_.listener->before_pause();
  PauseTimes times;
  CycleReport* report = nullptr;
  {
    Pause pause(world_, stack_top);
    const Duration stopped = now();
    report = step(pause);
    if (report != nullptr && report->kind != CycleKind::kFinalizeOnly)
      report->reclaimed_bytes = ledger_.note_survivors(pause);
    times = cycle_.times();
    times.start = pause.start();
    times.stopping = stopped - times.start;
    times.whole = pause.release() - times.start;
  }
  times.miss = reason_for_missing(setup_.options.max_pause, times);
  longest_pause_ = std::max(longest_pause_, times.whole);

  breather_.note_pause(times.start, times.start + times.whole);
  ledger_.note_pause(times, report == nullptr || report->kind == CycleKind::kMinor ||
                                report->kind == CycleKind::kConcurrent);
  setup_.listener->after_pause(times);
  if (report != nullptr) close_cycle(*report, times.whole);
  return report;
}

void Pauses::close_cycle(CycleReport& report, Duration last_pause) {
  report.start = cycle_start_;
  report.end = now();
  report.longest_pause = longest_pause_;
  report.measured.was_barely_written = footprint_.was_barely_written(report);
  planner_.learn_from(report);
  markers_.trim();
  ledger_.note_cycle(report);
  setup_.listener->after_cycle(report, status());
  observers_.note_end({CollectionEvent::Phase::kEnd, report.measured.live_bytes,
                       report.reclaimed_bytes, last_pause});
}

// Such a pause costs by the thread, and the sooner a block is reused, the warmer it is. In any case
// it must come before the freed blocks make a collection due.
bool Pauses::is_quarantine_worth_a_pause(size_t allowance) const {
  constexpr size_t kBytesPerThread = 256 * kKiB;
  return heap_.quarantined_bytes() >
         std::min(kBytesPerThread * thread::member_count(), allowance / 2);
}

void Pauses::recycle_quarantine() {
  const ErrnoGuard errno_guard;
  const Locked locked(collection_lock_);
  if (!setup_.host->may_collect()) return;
  const Pause pause(world_, 0);
  setup_.host->forget_dead_blocks(
      [&](const void* block) { return static_cast<bool>(heap_.spans().find(block)); });
  heap_.release_quarantine();
}

Status Pauses::status() {
  const Locked between_pauses(collection_lock_);
  Status status;
  planner_.describe(status);
  status.marking_threads = markers_.helpers().size() + 1;
  status.peak_backlog_bytes = markers_.peak_backlog_bytes();
  const Locked locked(heap_.lock());
  status.surviving_bytes = heap_.surviving_bytes();
  status.heap_bytes = heap_.totals().touched_bytes;
  return status;
}

}  // namespace dgcx::gcx
