#include "gcx/cycle/planner.h"

#include <utility>

#include "arch/linux/machine.h"
#include "base/errno_guard.h"
#include "thread/world.h"

namespace dgcx::gcx {
namespace {

bool is_automatic(Cause cause) { return cause == Cause::kGrowth || cause == Cause::kStress; }

}  // namespace

void Planner::tune() {
  const ErrnoGuard errno_guard;
  turns_.during([this] {
    if (is_tuned_) return;
    setup_.tuning = setup_.host->tuning();
    if (setup_.tuning.start_disabled) pacer_.disable();
    if ((setup_.options.precise || setup_.tuning.wants_precision) &&
        !(setup_.listener->prepare_tags() && heap_.keep_layouts()))
      message("there is no memory for precise scanning");
    tell_schedule();
    if (!setup_.allows_threads()) tracking_.refuse("gcopt parallel:0 rules out its thread");
    footprint_.reserve(setup_.tuning.initial_reserve);
    if (pacer_.plan().needs_tracking) start_tracking();
    const Locked locked(collection_lock_);
    feasible_plan();
    is_tuned_ = true;
  });
}

void Planner::tell_schedule() {
  pacer_.update([this](SizingSettings& settings, Schedule& schedule) {
    schedule.set_mode(setup_.mode());
    schedule.set_pause_goal(setup_.options.max_pause);
    settings.min_growth = setup_.options.min_growth;
    settings.heap_factor = setup_.tuning.heap_factor;
  });
}

void Planner::change_settings(const Options& changes) {
  DGCX_CHECK(t_has_turn);
  const Locked locked(collection_lock_);
  Options& options = setup_.options;
  if (changes.has("limit")) options.limit = changes.limit;
  if (changes.has("min_growth")) options.min_growth = changes.min_growth;
  if (changes.has("max_pause")) options.max_pause = changes.max_pause;
  if (changes.has("mode")) options.mode = changes.mode;
  options.given_keys |= changes.given_keys;
  tell_schedule();
  limits_.refresh();
  footprint_.review_before_cycle();
}

void Planner::prepare_tracking(Cause cause) {
  if (cause == Cause::kShutdown) return;
  const Plan plan = pacer_.update([&](SizingSettings& settings, Schedule& schedule) {
    if (is_automatic(cause) && !cycle_.is_under_way())
      schedule.foresee(settings, heap_.spans().nursery().scanned_bytes());
  });
  // A program that does all of its own collecting would pay for the faults, and gain nothing.
  if (plan.needs_tracking && (is_automatic(cause) || setup_.mode() != Mode::kAuto))
    start_tracking();
}

void Planner::start_tracking() {
  if (t_has_turn && !thread::has_suspended_all()) tracking_.start();
}

void Planner::note_huge_request(size_t bytes) {
  const size_t like_it = bytes / 4 * 3;
  const size_t last = last_huge_request_.exchange(bytes, std::memory_order_relaxed);
  if (last >= like_it && bytes >= last_full_scanned_bytes_ / 8 && pacer_.is_enabled() &&
      heap_.grown_bytes() >= std::max(like_it, pacer_.plan().least_allowance)) {
    is_replacing_.store(true, std::memory_order_relaxed);
  }
}

bool Planner::is_wanted(Cause cause) const {
  DGCX_CHECK(collection_lock_.is_mine());
  if (!setup_.host->may_collect()) return false;  // It may have shut down meanwhile.
  if (cause == Cause::kStress) return pacer_.is_enabled();
  return cause != Cause::kGrowth || is_due();
}

bool Planner::ends_cycle(Cause cause) const { return is_automatic(cause) && cycle_.is_under_way(); }

Order Planner::order_for(Cause cause) {
  const Plan plan = cause == Cause::kShutdown || ends_cycle(cause) ? Plan{} : feasible_plan();
  Order order{cause, kind_for(cause, plan), {}};
  if (is_automatic(cause) && plan.full_kind == CycleKind::kConcurrent) order.runway = plan.runway;
  // The thread would wait for the whole cycle, as the last one did, and a pause is far quicker.
  const size_t trigger =
      std::min(trigger_bytes_.load(std::memory_order_relaxed), last_trigger_bytes_);
  if (order.runway && trigger >= order.runway->overrunning_bytes() && setup_.mode() == Mode::kAuto)
    order = {cause, order.kind == CycleKind::kMinor ? order.kind : CycleKind::kFull, {}};
  order.helpers = helpers_for(order.kind);
  if (!order.runway) return order;
  order.budget = plan.pause_budget;
  order.room = room_for_tracker(*order.runway);
  return order;
}

size_t Planner::room_for_tracker(const Runway& runway) const {
  if (tracking_.rearms()) return SIZE_MAX;
  return less(std::min(limits_.memory(), arch::memory_size()),
              arch::resident_bytes() + runway.length);
}

CycleKind Planner::kind_for(Cause cause, const Plan& plan) const {
  if (ends_cycle(cause)) return CycleKind::kConcurrent;
  switch (cause) {
    case Cause::kGrowth:
      return is_replacing_.load(std::memory_order_relaxed) ? plan.full_kind : plan.kind;
    case Cause::kStress:
      return plan.allows_minor && stress_cycles_ % 4 != 3 ? CycleKind::kMinor : plan.full_kind;
    case Cause::kExplicitMinor:
      return plan.allows_minor ? CycleKind::kMinor : CycleKind::kFull;
    case Cause::kShutdown:
      return CycleKind::kFinalizeOnly;
    default:
      return CycleKind::kFull;
  }
}

// Gives up on write tracking if that has been refused.
Plan Planner::feasible_plan() {
  DGCX_CHECK(collection_lock_.is_mine());
  if (const char* refusal = tracking_.refusal()) {
    fall_back_to_stopping(refusal);
    if (!cycle_.is_under_way()) tracking_.stop();
  }
  const Plan plan = pacer_.plan();
  return tracking_.is_working() ? plan : Plan{.allowance = plan.allowance, .runway = {}};
}

void Planner::fall_back_to_stopping(const char* reason) {
  const bool was_asked_for = setup_.options.has("mode") || setup_.tuning.wants_short_pauses;
  pacer_.update([&](SizingSettings& /*settings*/, Schedule& schedule) {
    if (schedule.mode() == Mode::kStopTheWorld) return;
    if (schedule.mode() != Mode::kAuto && was_asked_for &&
        std::exchange(told_refusal_, reason) != reason) {
      message("running in mode stw, not %s: writes cannot be tracked, since %s",
              name_of(schedule.mode()), reason);
    }
    if (!tracking_.refusal_may_pass()) schedule.set_mode(Mode::kStopTheWorld);
  });
}

unsigned Planner::helpers_for(CycleKind kind) {
  if (kind != CycleKind::kFinalizeOnly) limits_.refresh();
  // Until a cycle has measured it, assume that a quarter of what was allocated needs scanning.
  const size_t work = kind == CycleKind::kMinor       ? heap_.spans().nursery().scanned_bytes()
                      : last_full_scanned_bytes_ != 0 ? last_full_scanned_bytes_.load()
                                                      : heap_.grown_bytes() / 4;
  // Counting the CPUs takes a system call, which a small heap is spared.
  return helpers_worth_using(work, 1) == 0 ? 0 : helpers_worth_using(work, limits_.spare_cpus());
}

void Planner::learn_from(const CycleReport& report) {
  is_replacing_.store(false, std::memory_order_relaxed);
  last_trigger_bytes_ = trigger_bytes_.exchange(0, std::memory_order_relaxed);
  if (report.cause == Cause::kStress) ++stress_cycles_;
  if (report.kind != CycleKind::kMinor) last_full_scanned_bytes_ = report.measured.scanned_bytes;
  const unsigned cpus = report.measured.busy_threads > 1 ? limits_.cpus() : 1;
  const Plan next = pacer_.update([&](SizingSettings& settings, Schedule& schedule) {
    settings.cpus = cpus;
    schedule.note(settings, report);
  });
  if (!next.needs_tracking) {
    tracking_.stop();
  } else if (!next.allows_minor && report.kind != CycleKind::kFinalizeOnly) {
    tracking_.relax();
  }
}

void Planner::describe(Status& status) const {
  status.mode = setup_.mode();
  status.min_growth = setup_.options.min_growth;
  status.pause_goal = setup_.options.max_pause;
  status.is_tracking = tracking_.is_on();
  status.tracker = tracking_.name();
  status.reason_for_tracker = tracking_.reason_for_tracker();
  status.tracking_refusal = tracking_.refusal();
  status.soft_limit = limits_.memory();
}

}  // namespace dgcx::gcx
