#include "gcx/cycle/cycle.h"

namespace dgcx::gcx {
namespace {

// A program can outrun the rounds for ever.
constexpr unsigned kMostRetreats = 5;

// Runs work(), and adds its time to a phase's.
template <typename Work>
auto timed(Duration& phase, Work work) {
  const Duration start = now();
  const auto result = work();
  phase += now() - start;
  return result;
}

}  // namespace

CycleReport* Cycle::begin(Pause& pause, const Order& order) {
  const bool has_old_marks = phase_.exchange(Phase::kOff) == Phase::kOff;
  if (!has_old_marks) trace_.abandon(pause);
  order_ = order;
  retreats_ = 0;
  times_ = {};
  if (order.kind == CycleKind::kConcurrent && tracking_.is_working() &&
      tracking_.can_arm(order.room))
    return begin_concurrent(pause);
  if (order.kind == CycleKind::kMinor && has_old_marks && tracking_.is_working())
    return begin_minor(pause);
  return begin_full(pause);
}

CycleReport* Cycle::begin_full(Pause& pause) {
  if (tracking_.is_working() && tracking_.rearms())
    timed(times_.harvesting, [&] { return changes_.rearm(pause); });
  trace_.begin(pause, order_.kind == CycleKind::kFinalizeOnly ? order_.kind : CycleKind::kFull);
  trace_.enter(pause, order_.helpers != 0);
  trace_.mark_until(kNever);
  trace_.add_roots(pause);
  times_.miss = order_.cause == Cause::kGrowth ? Miss::kNoTracking : Miss::kAskedFor;
  return finish(pause);
}

// Arming comes last, since it makes the first write to every page slow, and a mark is one.
CycleReport* Cycle::begin_concurrent(Pause& pause) {
  trace_.begin(pause, CycleKind::kConcurrent);
  add_roots(pause);
  changes_.add_untracked(pause, trace_.marker());
  timed(times_.roots, [&] { return trace_.mark(pause); });
  if (arm(pause)) return go_beside_program(pause);
  trace_.abandon(pause);
  return begin_full(pause);
}

CycleReport* Cycle::begin_minor(Pause& pause) {
  trace_.begin(pause, CycleKind::kMinor);
  const bool may_go_on = order_.runway.has_value();
  if (!harvest(pause, Changes::Nursery::kLeftAlone, may_go_on)) return begin_full(pause);
  if (may_go_on && !has_time_for_threads(pause)) {
    add_roots(pause, Trace::Threads::kPutOff);
    tracking_.update_shadow();
    return go_beside_program(pause);
  }
  add_roots(pause);
  if (!may_go_on) times_.miss = Miss::kNoTracking;
  CycleReport* report = mark_changes(pause, may_go_on) ? finish(pause) : go_beside_program(pause);
  tracking_.update_shadow();
  return report;
}

// If not, a second pause must read them anyway, and that has far fewer writes to find.
bool Cycle::has_time_for_threads(const Pause& pause) const {
  return roots_time_ <= order_.budget / 4 || now() - pause.start() + roots_time_ <= order_.budget;
}

CycleReport* Cycle::go_beside_program(const Pause& pause) {
  Runway runway = order_.runway.value_or(Runway{});
  if (order_.kind == CycleKind::kMinor)
    runway.work = std::min(runway.work, changes_.unread_bytes());
  rounds_.begin(pause, runway, order_.budget);
  phase_ = Phase::kMarking;
  return nullptr;
}

bool Cycle::slice(Rounds::Role role) {
  if (phase() != Phase::kMarking) return false;
  const Rounds::Outcome outcome = rounds_.slice(role);
  if (outcome == Rounds::Outcome::kConverged) phase_ = Phase::kReady;
  if (outcome == Rounds::Outcome::kLostWrites) phase_ = Phase::kSpoilt;
  return outcome != Rounds::Outcome::kNoWork;
}

CycleReport* Cycle::try_to_finish(Pause& pause, unsigned helpers) {
  times_ = {};
  if (!is_under_way()) return nullptr;
  order_.helpers = helpers;
  bool may_retreat = retreats_ != kMostRetreats && !rounds_.are_overrun();
  if (!harvest(pause, Changes::Nursery::kArmed, false)) {
    phase_ = Phase::kSpoilt;
    return nullptr;
  }
  if (may_retreat && is_worth_arming_again()) return arm_again(pause);
  add_roots(pause);
  if (may_retreat && !tracking_.rearms()) {
    // What only a stack has held since the last pause has not been marked at all.
    trace_.mark_until(deadline_for(pause));
    if (!trace_.mark(pause)) return retreat(pause);
  }
  // Such a tracker would report the same pages the next time, unless it is in doubt for the moment.
  if (!tracking_.rearms() && changes_.unread_bytes() <= rounds_.expected_written_bytes())
    may_retreat = false;
  if (!may_retreat) times_.miss = Miss::kNoRetreat;
  CycleReport* report = mark_changes(pause, may_retreat) ? finish(pause) : retreat(pause);
  tracking_.update_shadow();
  return report;
}

bool Cycle::arm(const Pause& pause) {
  return timed(times_.harvesting, [&] { return changes_.arm(pause, order_.room); });
}

// For a tracker that does not rearm, the last pause rescans all that the whole cycle has written.
bool Cycle::is_worth_arming_again() const {
  constexpr size_t kBytesPerNanosecond = 2;
  return !tracking_.rearms() && Duration(rounds_.last_rescanned_bytes() / kBytesPerNanosecond) >
                                    std::max(order_.budget, 2 * tracking_.arming_time());
}

// What has been written so far is left to the rounds. If the arming fails, later harvests only
// report more.
CycleReport* Cycle::arm_again(const Pause& pause) {
  tracking_.update_shadow();
  arm(pause);
  return retreat(pause);
}

CycleReport* Cycle::retreat(const Pause& pause) {
  // Further rounds are unlikely to do better, and each costs the program its faults.
  retreats_ = std::max(retreats_ + 1, rounds_.are_outrun() ? kMostRetreats - 1 : 0);
  rounds_.go_on(pause);
  phase_ = Phase::kMarking;
  return nullptr;
}

// After any harvest, or the helpers that read them could keep the tracker's thread from a CPU.
void Cycle::add_roots(const Pause& pause, Trace::Threads threads) {
  const Duration start = now();
  trace_.enter(pause, order_.helpers != 0);
  trace_.add_roots(pause, threads);
  trace_.mark(pause);
  const Duration time = now() - start;
  times_.roots += time;
  if (threads == Trace::Threads::kRead) roots_time_ = time;
}

bool Cycle::harvest(const Pause& pause, Changes::Nursery nursery, bool is_in_haste) {
  return timed(times_.harvesting, [&] {
    return tracking_.is_working() && changes_.harvest(pause, nursery, !is_in_haste);
  });
}

// Returns whether all is marked.
bool Cycle::mark_changes(const Pause& pause, bool may_stop) {
  const Duration deadline = may_stop ? deadline_for(pause) : kNever;
  const bool has_all = trace_.add_changes(pause, deadline);
  trace_.mark_until(deadline);
  return trace_.mark(pause) && has_all;
}

// Marking gets some time even if the budget is spent, or no pause could end a cycle. And it is
// better to go a little past the budget than to retreat until there is none.
Duration Cycle::deadline_for(const Pause& pause) const {
  constexpr unsigned kRetreatsWithinBudget = 2;
  if (order_.budget == kNever) return kNever;
  const Duration least = order_.budget / 4 * (1 << 2 * less(retreats_, kRetreatsWithinBudget));
  return std::max(pause.start() + order_.budget, now() + least);
}

CycleReport* Cycle::finish(Pause& pause) {
  CycleReport& report = trace_.finish(pause);
  report.cause = order_.cause;
  report.took_one_pause = phase_.exchange(Phase::kOff) == Phase::kOff;
  if (!report.took_one_pause) report.pace = rounds_.pace();
  report.kept_for_finalizers = reclaimer_.reclaim(pause, report.kind, order_.cause);
  report.has_armed_pages = tracking_.is_working() && tracking_.rearms();
  return &report;
}

void Cycle::spoil() {
  rounds_.forget();
  changes_.forget();
  if (phase() != Phase::kOff) phase_ = Phase::kSpoilt;
}

}  // namespace dgcx::gcx
