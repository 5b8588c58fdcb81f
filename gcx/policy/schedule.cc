#include "gcx/policy/schedule.h"

#include <algorithm>
#include <utility>

#include "base/math.h"

namespace dgcx::gcx {
namespace {

using std::chrono::milliseconds;

// A pause this long over this much is worth tracking for. The size keeps a descheduled collection
// of a small heap from counting.
constexpr Duration kLongPause = milliseconds(30);
constexpr size_t kLargeHeap = 48 * kMiB;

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

void Schedule::note(const SizingSettings& settings, const CycleReport& report) {
  if (report.kind == CycleKind::kFinalizeOnly) return lose_baseline();
  has_baseline_ = report.was_tracked;
  root_bytes_ = report.root_bytes;
  report.kind == CycleKind::kMinor ? note_minor(settings, report) : note_full(report);
  live_bytes_ = report.measured.live_bytes;

  // The program writes everywhere, so it pays for the faults, and gets long pauses or spends them
  // helping to mark the same pages again.
  if (is_tracking_ && (report.rescanned_bytes > full_.scanned_bytes / 3 ||
                       report.written_bytes > full_.scanned_bytes)) {
    is_tracking_ = false;
    fulls_to_rest_ = next_rest_;
    next_rest_ *= 2;
  }
}

void Schedule::note_full(const CycleReport& report) {
  full_ = report.measured;
  full_start_ = report.start;
  full_end_ = report.end;
  growth_since_full_ = 0;
  least_nursery_ /= 2;
  last_loss_ = 0;
  full_is_overdue_ = false;
  // A collection that the program asks for often marks the start of another phase.
  fulls_before_minors_ = report.took_one_pause ? 0 : less(fulls_before_minors_, 1);
  if (fulls_to_rest_ != 0) {
    --fulls_to_rest_;
  } else if (is_tracking_) {
    is_tracking_ = full_.scanned_bytes >= kLargeHeap / 2;
  } else {
    // Every pause reads all of the roots, so tracking can spare it only the rest.
    is_tracking_ = less(full_.scanned_bytes, root_bytes_) >= std::max(kLargeHeap, root_bytes_) &&
                   report.end - report.start >= kLongPause;
  }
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

Plan Schedule::plan(const SizingSettings& settings) const {
  size_t allowance = allowed_growth(settings, full_);
  const size_t least = least_growth(settings, {live_bytes_, 0, full_.busy_threads});
  Plan plan;
  plan.needs_tracking = mode_ == Mode::kAuto ? is_tracking_ : mode_ != Mode::kStopTheWorld;
  plan.allowance = std::max(less(allowance, promoted_bytes()), least);
  plan.least_allowance = settings.heap_factor > 0 ? plan.allowance : least;
  if (!plan.needs_tracking) return plan;

  // Survivors, a nursery and a runway can add up to a third more than the allowance.
  allowance =
      std::clamp(less(settings.soft_limit, full_.live_bytes) / 4 * 3, allowance / 4 * 3, allowance);
  plan.allowance = std::max(less(allowance, promoted_bytes()), least);

  if (mode_ != Mode::kGenerational) {
    plan.kind = plan.full_kind = CycleKind::kConcurrent;
    plan.runway = {allowance / 3 + 1, full_.scanned_bytes + promoted_bytes()};
    plan.allowance = std::max(less(plan.allowance, plan.runway.length), least);
  }
  plan.allows_minor = has_baseline_ && (mode_ != Mode::kAuto || fulls_before_minors_ == 0);
  if (!plan.allows_minor) return plan;

  plan.allowance = nursery_size(settings);
  if (promoted_bytes() < allowance / 2 && !full_is_overdue_) {
    plan.kind = CycleKind::kMinor;
    plan.nursery_limit = 2 * plan.allowance;
  }
  return plan;
}

}  // namespace dgcx::gcx
