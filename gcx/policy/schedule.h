// Chooses the next collection and when it is due. Pure, and tested by simulation.
//
// Work is counted in bytes scanned. Full collections alone would cost `full.scanned_bytes` for each
// allowance of allocation, and everything else is measured against that.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "gcx/events.h"
#include "gcx/policy/forecast.h"
#include "gcx/policy/sizing.h"

namespace dgcx::gcx {

// How much may be allocated during a concurrent mark, and how much marking to expect.
struct Runway {
  size_t length = 1;
  size_t work = 0;

  bool is_behind(size_t allocated, size_t marked) const;
  // A few requests of this size use it all up, and it would matter if they went past its end.
  size_t overrunning_bytes() const { return std::max(length / 2, 4 * kMiB); }
};

struct Plan {
  CycleKind kind = CycleKind::kFull;
  size_t allowance = 0;             // It is due after this much growth,
  size_t nursery_limit = SIZE_MAX;  // or once a minor collection would have this much to go over.
  size_t least_allowance = 0;       // What the settings promise, whatever is allocated.
  bool needs_tracking = false;
  bool allows_minor = false;  // The written pages are known, and will be until it is due.
  CycleKind full_kind = CycleKind::kFull;
  Runway runway;
  Duration pause_budget = kNever;
};

class Schedule {
 public:
  void set_mode(Mode mode) { mode_ = mode; }
  Mode mode() const { return mode_; }
  void set_pause_goal(Duration goal) {
    if (std::exchange(goal_, goal) != goal) fulls_to_rest_ = 0;
  }

  // A collection is due, and this much that can hold pointers has been allocated since the last.
  void foresee(const SizingSettings& settings, size_t young_bytes);
  void note(const SizingSettings& settings, const CycleReport& report);
  // Every page counts as written, so the next collection had better be full.
  void lose_baseline() { has_baseline_ = false; }

  Plan plan(const SizingSettings& settings) const;
  size_t live_bytes() const { return live_bytes_; }

 private:
  size_t floating_bytes(const CycleReport& report) const;
  void note_full(const SizingSettings& settings, const CycleReport& report);
  void judge_tracking(const CycleReport& report);
  bool would_pause_long(const SizingSettings& settings, size_t bytes) const;
  void note_minor(const SizingSettings& settings, const CycleReport& report);
  size_t nursery_size(const SizingSettings& settings) const;
  size_t promoted_bytes() const;
  size_t runway_length(size_t allowance) const;

  Mode mode_ = Mode::kStopTheWorld;
  Duration goal_{};
  HeapMeasurements full_;  // What the last full collection found.
  Duration full_start_{};
  Duration full_end_{};
  size_t live_bytes_ = 0;
  size_t root_bytes_ = 0;  // That every pause reads.
  double survival_ = 0;    // Of new blocks, in the last minor collection.
  Pace pace_;              // Of the last concurrent cycle.
  size_t growth_since_full_ = 0;
  size_t least_nursery_ = 0;
  size_t last_loss_ = 0;  // The cost of the last minor collection, if it did not pay.
  bool has_baseline_ = false;
  bool full_is_overdue_ = false;

  // For Mode::kAuto.
  Forecast forecast_;
  bool is_tracking_ = false;
  bool tracking_has_failed_ = false;  // To shorten the last cycle's longest pause.
  size_t fulls_before_minors_ = 0;    // They have not paid.
  size_t fulls_to_rest_ = 0;
  size_t next_rest_ = 32;
};

}  // namespace dgcx::gcx
