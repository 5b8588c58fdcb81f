// The markers, and the threads that run them.
//
// The thread that collects always marks, so a mark never waits for a helper to start or to be
// scheduled. Helpers sleep on the backlog's bell, and join in when it has work to share.
#pragma once

#include "gcx/mark/marker.h"
#include "thread/service.h"

namespace dgcx::gcx {

// The collecting thread's marker and its helper threads. One thread at a time uses it, except that
// any may borrow a marker for a slice of a concurrent mark.
class MarkingTeam {
 public:
  bool open();

  // Each has a marker, and takes part in any mark that is begun in parallel.
  thread::Service& helpers() { return helpers_; }

  // Past the deadline, roots are still read, but the blocks that they point to are only queued.
  void begin(const MarkTarget& target, bool in_parallel, Duration deadline = kNever);
  void set_deadline(Duration deadline) { shared_.set_deadline(deadline); }
  // Takes the roots.
  Marker& lead() { return *lead_; }
  // With no deadline. Marks everything that the roots given so far lead to. Returns the totals
  // since the last call.
  MarkTotals drain();

  // Outside a pause. Null if there is none to spare.
  Marker* borrow();
  void give_back(Marker* marker);
  bool is_idle() { return shared_.is_idle(); }
  size_t backlog_size() { return shared_.backlog_size(); }
  // While no marker is running.
  void drop_work();

  // Gives back the memory that a deep mark needed. Best done after the pause.
  void trim() { shared_.trim(); }

  // The most that the markers have ever needed beyond their own fixed stacks.
  size_t peak_backlog_bytes() const { return shared_.peak_bytes(); }

  // In the child of a fork.
  void forget_helpers();

 private:
  Marker* new_marker();
  void help();
  void rescan_marked_blocks();

  SharedWork shared_;
  Marker* lead_ = nullptr;
  thread::Service helpers_{"dgcx-mark", shared_.bell(), Callback::to<&MarkingTeam::help>(*this)};

  Lock spare_lock_{Rank::kSpareMarkers};
  std::array<Marker*, thread::Service::kMostThreads + 1> spare_{};  // The lead is among them.
  unsigned spare_count_ = 0;
  unsigned lent_count_ = 0;
};

}  // namespace dgcx::gcx
