#pragma once

#include <pthread.h>

#include "gcx/mark/marker.h"

namespace dgcx::gcx {

// The collecting thread's marker and its helper threads. One thread at a time uses it, except that
// any may borrow a marker for a slice of a concurrent mark.
class MarkingTeam {
 public:
  static constexpr unsigned kMaxHelpers = 15;  // Memory bandwidth runs out before this.

  bool open();

  // Starts helpers until there are this many, or the system refuses. Not with the world stopped.
  void recruit(unsigned helpers);
  // Ends them all.
  void dismiss();
  unsigned helper_count() const { return helper_count_; }

  void begin(const MarkTarget& target, bool in_parallel);
  // Takes the roots.
  Marker& lead() { return *lead_; }
  // Marks everything that the roots given so far lead to. Returns the totals since the last call.
  MarkTotals drain();

  // Outside a pause. Null if there is none to spare.
  Marker* borrow();
  void give_back(Marker* marker);
  bool is_idle() { return shared_.is_idle(); }
  // While no marker is running.
  void drop_work();

  // Gives back the memory that a deep mark needed. Best done after the pause.
  void trim() { shared_.trim(); }

  // The most that the markers have ever needed beyond their own fixed stacks.
  size_t peak_overflow_bytes() const { return shared_.peak_bytes(); }

  // In the child of a fork.
  void forget_helpers();

 private:
  Marker* new_marker();
  void rescan_marked_blocks();

  SharedWork shared_;
  Marker* lead_ = nullptr;
  std::array<pthread_t, kMaxHelpers> helpers_{};
  unsigned helper_count_ = 0;

  Lock spare_lock_{Rank::kSpareMarkers};
  std::array<Marker*, kMaxHelpers + 1> spare_{};  // The lead is among them.
  unsigned spare_count_ = 0;
  unsigned lent_count_ = 0;
};

}  // namespace dgcx::gcx
