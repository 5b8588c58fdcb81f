#pragma once

#include "gcx/mutator/pause.h"
#include "gcx/policy/schedule.h"

namespace dgcx::gcx {

struct CycleResult {
  CycleReport report;
  size_t kept_for_finalizers = 0;  // Marked, but not counted as live.
};

// The steps of one collection, of any kind. The state of the marking is in the team and not on a
// stack, so a concurrent cycle can take them in several pauses.
class Cycle {
 public:
  // Whether the next finish() may queue dead finalizable blocks. If not, or if this thread could
  // not run their finalizers, it keeps them for a later cycle.
  void set_finalizes(bool finalizes) { finalizes_ = finalizes; }

  // Chooses the colour. The last sweep must be finished.
  void begin(const Pause& pause, CycleKind kind);

  // From here on the world stays stopped, and roots may be read at any time until finish().
  void commit(const Pause& pause, bool in_parallel);

  // Until commit(), these only queue what they find.
  void add_roots(const Pause& pause, uintptr_t stack_top);
  // Adds what has just been harvested, and returns its size. The second is for a concurrent mark.
  size_t add_written(const Pause& pause);
  size_t add_written(Marker& marker);

  // Marks all that is left, queues finalizers and leaves the heap ready to be swept.
  CycleResult finish(const Pause& pause);

  // Drops the marks of an unfinished cycle. A full one must follow in the same pause.
  void abandon(const Pause& pause);

 private:
  size_t keep_for_finalizers();
  const Bitmap& spans_to_sweep() const;
  void start_sweep() const;

  CycleKind kind_ = CycleKind::kFull;
  MarkTarget target_;
  bool finalizes_ = true;
  bool in_parallel_ = false;
  size_t root_bytes_ = 0;
  size_t rescanned_bytes_ = 0;     // In the latest pause.
  size_t written_bytes_ = 0;       // Rescanned in all pauses and rounds.
  size_t earlier_root_bytes_ = 0;  // In the pauses before the latest.
};

inline constinit Cycle g_cycle;  // Guarded by the collection lock.

}  // namespace dgcx::gcx
