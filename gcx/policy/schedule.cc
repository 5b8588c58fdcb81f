#include "gcx/policy/schedule.h"

#include <algorithm>
#include <utility>

#include "base/math.h"

namespace dgcx::gcx {
namespace {

using std::chrono::milliseconds;

// Half a frame at 60 Hz. A shorter pause is not worth the faults that tracking costs.
constexpr Duration kLongPause = milliseconds(8);
// Nor is one over a small heap, where it would come and go with the machine's load.
constexpr size_t kLargeHeap = 32 * kMiB;
constexpr Duration kUsualBudget = milliseconds(4);

constexpr size_t kSmallestNursery = 8 * kMiB;
// About the most that stays in a last-level cache.
constexpr size_t kCachedNursery = 32 * kMiB;

double ratio(size_t above, size_t below) {
  return static_cast<double>(above) / static_cast<double>(std::max<size_t>(below, 1));
}

}  // namespace

bool Runway::is_behind(size_t allocated, size_t marked) const {
  return allocated >= length || ratio(marked, work) < ratio(allocated, length);
}

void Schedule::foresee(const SizingSettings& settings, size_t young_bytes) {
  if (!is_tracking_ && fulls_to_rest_ == 0)
    is_tracking_ = would_pause_long(settings, forecast_.bytes(young_bytes));
}

bool Schedule::would_pause_long(const SizingSettings& settings, size_t bytes) const {
  // Every pause reads these roots, so tracking can spare it only the rest.
  if (root_bytes_ > bytes / 2) return false;
  const Duration pause = forecast_.pause(bytes);
  if (goal_ != Duration{}) return pause >= goal_ / 4 * 3;
  // If the program has a use for every CPU, it pays for all of the marking beside it.
  const bool is_busy = full_.busy_threads > 1 && full_.busy_threads >= settings.cpus;
  const double length = ratio(pause.count(), kLongPause.count()) / (is_busy ? 3 : 1);
  return length >= 1 && length * ratio(bytes, kLargeHeap) >= 1;
}

void Schedule::note(const SizingSettings& settings, const CycleReport& report) {
  if (report.kind == CycleKind::kFinalizeOnly) return lose_baseline();
  has_baseline_ = report.has_armed_pages;
  root_bytes_ = report.fleeting_root_bytes;
  report.kind == CycleKind::kMinor ? note_minor(settings, report) : note_full(settings, report);
  live_bytes_ = report.measured.live_bytes;
  if (is_tracking_ && !report.took_one_pause) judge_tracking(report);
}

// A guess at what a concurrent cycle has marked that had died by its end. It marks the new blocks
// that a minor one would have kept, mostly in its later rounds. Unless the heap is growing, as many
// old ones have died. If those earned an allowance, each cycle would leave more than the last.
size_t Schedule::floating_bytes(const CycleReport& report) const {
  const size_t scanned = report.measured.scanned_bytes;
  const double new_share =
      std::max(survival_, ratio(less(scanned, report.pace.first_round), report.pace.allocated));
  const double turnover = ratio(report.reclaimed_bytes, report.growth);
  const double bytes = static_cast<double>(report.pace.allocated) * std::min(new_share, 1.0) *
                       std::min(turnover, 1.0);
  return std::min(static_cast<size_t>(bytes), scanned / 2);
}

void Schedule::note_full(const SizingSettings& settings, const CycleReport& report) {
  full_ = report.measured;
  full_.scanned_bytes -= floating_bytes(report);
  full_start_ = report.start;
  full_end_ = report.end;
  growth_since_full_ = 0;
  least_nursery_ /= 2;
  last_loss_ = 0;
  full_is_overdue_ = false;
  // A collection that the program asks for often marks the start of another phase.
  fulls_before_minors_ = report.took_one_pause ? 0 : less(fulls_before_minors_, 1);
  fulls_to_rest_ = less(fulls_to_rest_, 1);
  forecast_.note_full(report);
  // The margin keeps a heap on the border from going to and fro.
  is_tracking_ = is_tracking_ && would_pause_long(settings, forecast_.bytes(0) / 3 * 4);
  foresee(settings, 0);
  if (!report.took_one_pause) pace_ = report.pace;
}

// If the program writes faster than rounds can follow, it pays for the faults and gets long pauses
// all the same. One long pause alone may be chance.
void Schedule::judge_tracking(const CycleReport& report) {
  const Duration untracked = forecast_.pause(full_.scanned_bytes);
  const bool was_outrun = goal_ == Duration{} && report.longest_pause > untracked / 3 &&
                          report.written_bytes >= 2 * full_.scanned_bytes;
  const bool has_failed = report.longest_pause > untracked / 3 * 2;
  if (!(std::exchange(tracking_has_failed_, has_failed) && has_failed) && !was_outrun) return;
  is_tracking_ = tracking_has_failed_ = false;
  fulls_to_rest_ = next_rest_;
  next_rest_ *= 2;
}

void Schedule::note_minor(const SizingSettings& settings, const CycleReport& report) {
  const size_t allowance = allowed_growth(settings, full_);
  full_.busy_threads = report.measured.busy_threads;

  // Old blocks die too. Once stock would have looked, look as soon as that costs only 2%.
  growth_since_full_ += report.growth;
  full_is_overdue_ =
      growth_since_full_ / 16 >= allowance ||
      (growth_since_full_ >= allowance && (report.end - full_end_) / 50 >= full_end_ - full_start_);

  // A fault costs about half as much as scanning its page.
  const size_t cost = report.measured.scanned_bytes + report.rescanned_bytes / 2;
  const size_t reclaimed = less(report.growth, less(report.measured.live_bytes, live_bytes_));
  survival_ = 1 - ratio(reclaimed, report.growth);
  const bool paid = ratio(cost, reclaimed) <= ratio(full_.scanned_bytes, allowance);
  const size_t loss_before = std::exchange(last_loss_, paid ? 0 : cost);
  if (paid) return;
  least_nursery_ = 0;
  if (reclaimed < report.growth / 2) {  // The heap is growing, which may stop at any time.
    fulls_before_minors_ = 1;
  } else if (report.took_one_pause && report.growth < allowance / 4 &&
             (loss_before == 0 || cost < loss_before + loss_before / 2)) {
    // If the same pages are written again and again, a larger nursery spreads their cost.
    least_nursery_ = 2 * std::max(nursery_size(settings), report.growth);
  } else {
    fulls_before_minors_ = 4;
  }
}

size_t Schedule::nursery_size(const SizingSettings& settings) const {
  // Each minor collection reads the roots, and the kernel walks the page tables of the whole heap.
  const size_t wanted =
      std::max({std::clamp(full_.scanned_bytes / 16, kSmallestNursery, kCachedNursery),
                least_nursery_, 4 * root_bytes_, full_.scanned_bytes / 64});
  return std::max(std::min(wanted, allowed_growth(settings, full_) / 4),
                  least_growth(settings, {live_bytes_, 0, full_.busy_threads}));
}

size_t Schedule::promoted_bytes() const { return less(live_bytes_, full_.live_bytes); }

// Long enough for the collector's own threads to have done it all the last time, if the survivors
// of minor collections have left that much.
size_t Schedule::runway_length(size_t allowance) const {
  const double needed = static_cast<double>(pace_.allocated) * 1.25 *
                        ratio(pace_.marked, less(pace_.marked, pace_.assisted));
  const size_t most = less(allowance / 8 * 7, promoted_bytes());
  return 1 +
         std::max(allowance / 3, static_cast<size_t>(std::min(needed, static_cast<double>(most))));
}

Plan Schedule::plan(const SizingSettings& settings) const {
  size_t allowance = allowed_growth(settings, full_);
  const size_t least = least_growth(settings, {live_bytes_, 0, full_.busy_threads});
  Plan plan;
  plan.needs_tracking = mode_ == Mode::kAuto ? is_tracking_ : mode_ != Mode::kStopTheWorld;
  plan.allowance = std::max(less(allowance, promoted_bytes()), least);
  plan.least_allowance = settings.heap_factor > 0 ? plan.allowance : least;
  if (!plan.needs_tracking) return plan;

  // Survivors, a nursery and a runway can add up to a third more than the allowance.
  if (has_baseline_) allowance = allowance / 4 * 3;
  plan.allowance = std::max(less(allowance, promoted_bytes()), least);

  plan.allows_minor =
      has_baseline_ && (mode_ != Mode::kAuto || goal_ != Duration{} || fulls_before_minors_ == 0);
  if (mode_ != Mode::kGenerational) {
    plan.kind = plan.full_kind = CycleKind::kConcurrent;
    // With minor collections, their survivors take the rest.
    plan.runway = {plan.allows_minor ? allowance / 3 + 1 : runway_length(allowance),
                   full_.scanned_bytes + promoted_bytes()};
    plan.allowance = std::max(less(plan.allowance, plan.runway.length), least);
    plan.pause_budget = goal_ != Duration{} ? goal_ / 4 * 3 : kUsualBudget;
  }
  if (!plan.allows_minor) return plan;

  plan.allowance = nursery_size(settings);
  if (promoted_bytes() < allowance / 2 && !full_is_overdue_) {
    plan.kind = CycleKind::kMinor;
    plan.nursery_limit = 2 * plan.allowance;
  }
  return plan;
}

}  // namespace dgcx::gcx
