#include "gcx/cycle/cycle.h"

namespace dgcx::gcx {
namespace {

// A few milliseconds of marking.
constexpr size_t kPauseBudget = 6 * kMiB;

}  // namespace

std::optional<CycleReport> Cycle::begin(const Pause& pause, const Order& order) {
  const bool has_old_marks = phase_.exchange(Phase::kOff) == Phase::kOff;
  if (!has_old_marks) trace_.abandon(pause);
  cause_ = order.cause;
  retreats_ = 0;
  harvest_time_ = {};
  switch (order.kind) {
    case CycleKind::kConcurrent:
      trace_.begin(pause, order.kind);
      trace_.add_roots(pause);
      return go_beside_program(pause, order.runway.value_or(Runway{}));
    case CycleKind::kMinor:
      if (has_old_marks && harvest(&Tracking::harvest_beside_nursery))
        return begin_minor(pause, order);
      return begin_full(pause, CycleKind::kFull, order.helpers != 0);
    default:
      return begin_full(pause, order.kind, order.helpers != 0);
  }
}

std::optional<CycleReport> Cycle::begin_full(const Pause& pause, CycleKind kind, bool in_parallel) {
  // This trace reads everything anyway, but the next minor one should not have to.
  if (harvest(&Tracking::harvest_all)) tracking_.update_shadow();
  trace_.begin(pause, kind);
  trace_.commit(pause, in_parallel);
  trace_.add_roots(pause);
  return finish(pause);
}

std::optional<CycleReport> Cycle::begin_minor(const Pause& pause, const Order& order) {
  trace_.begin(pause, CycleKind::kMinor);
  const size_t written = trace_.add_written(pause);
  const size_t most_work = written + heap_.spans().nursery().scanned_bytes();
  std::optional<CycleReport> report;
  if (!order.runway || most_work <= 2 * kPauseBudget) {
    trace_.commit(pause, order.helpers != 0);
    trace_.add_roots(pause);
    report = finish(pause);
  } else {
    // Most of a large nursery is usually dead, and only marking can tell.
    trace_.add_roots(pause);
    if (trace_.mark(pause, written < kPauseBudget ? kPauseBudget : 0)) {
      trace_.commit(pause, order.helpers != 0);
      report = finish(pause);
    } else {
      go_beside_program(pause, *order.runway);
    }
  }
  tracking_.update_shadow();
  return report;
}

std::optional<CycleReport> Cycle::go_beside_program(const Pause& pause, const Runway& runway) {
  rounds_.begin(pause, runway);
  phase_ = Phase::kMarking;
  return {};
}

bool Cycle::slice() {
  if (phase() != Phase::kMarking) return false;
  const Rounds::Outcome outcome = rounds_.slice();
  if (outcome == Rounds::Outcome::kConverged) phase_ = Phase::kReady;
  if (outcome == Rounds::Outcome::kLostWrites) phase_ = Phase::kSpoilt;
  return outcome != Rounds::Outcome::kNoWork;
}

std::optional<CycleReport> Cycle::try_to_finish(const Pause& pause, bool in_parallel) {
  harvest_time_ = {};
  if (!is_under_way()) return {};
  // What only a stack has held since the last pause has not been marked at all.
  trace_.add_roots(pause);
  if (!trace_.mark(pause, kPauseBudget / 2) && retreat(pause)) return {};
  if (!harvest(&Tracking::harvest_all)) {
    phase_ = Phase::kSpoilt;
    return {};
  }
  std::optional<CycleReport> report;
  const size_t expected = 2 * rounds_.last_round_bytes() + kPauseBudget;
  if (trace_.add_written(pause) <= expected || !retreat(pause)) {
    phase_ = Phase::kOff;
    trace_.commit(pause, in_parallel);
    report = finish(pause);
    report->took_one_pause = false;
  }
  tracking_.update_shadow();
  return report;
}

// False after a few, since a program can outrun the rounds for ever.
bool Cycle::retreat(const Pause& pause) {
  constexpr unsigned kMostRetreats = 3;
  if (retreats_ == kMostRetreats) return false;
  ++retreats_;
  rounds_.go_on(pause);
  phase_ = Phase::kMarking;
  return true;
}

CycleReport Cycle::finish(const Pause& pause) {
  CycleReport report = trace_.finish(pause);
  report.cause = cause_;
  report.kept_for_finalizers = reclaimer_.reclaim(pause, report.kind, cause_ != Cause::kProfile);
  report.was_tracked = tracking_.is_working();
  return report;
}

bool Cycle::harvest(bool (Tracking::*how)()) {
  if (!tracking_.is_working()) return false;
  const Duration start = now();
  const bool is_known = (tracking_.*how)();
  harvest_time_ += now() - start;
  return is_known;
}

void Cycle::spoil() {
  rounds_.forget();
  if (phase() != Phase::kOff) phase_ = Phase::kSpoilt;
}

}  // namespace dgcx::gcx
