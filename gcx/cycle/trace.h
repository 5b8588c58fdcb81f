// The marking of one cycle, in steps that any number of pauses can share.
//
// All of its state is in the blocks' colours and the markers' backlog, and none on a stack. So it
// starts out open to the program: roots are read at once, and what they point at is only queued.
// The program may then run, as long as the roots and the written pages are added again afterwards.
// commit() gives that up for speed: the world then stays stopped, helpers join in, and marks are
// plain stores.
//
// With `verify=1`, every root passes through the verifier on its way to the markers.
#pragma once

#include "gcx/check/verifier.h"
#include "gcx/dirty/tracking.h"
#include "gcx/mark/marking_team.h"
#include "gcx/roots/root_set.h"

namespace dgcx::gcx {

class Trace {
 public:
  constexpr Trace(const Setup& setup, Heap& heap, const Tracking& tracking, MarkingTeam& markers,
                  const Mutators& mutators, const RootSet& roots, Finalizers& finalizers)
      : setup_(setup),
        heap_(heap),
        tracking_(tracking),
        markers_(markers),
        mutators_(mutators),
        roots_(roots),
        finalizers_(finalizers) {}

  // Chooses the colour. The last sweep must be finished.
  void begin(const Pause& pause, CycleKind kind);
  void add_roots(const Pause& pause);
  // These add the marked blocks on the pages that have just been harvested, and return their size.
  // The second is for a slice, under the lock of the rounds.
  size_t add_written(const Pause& pause);
  size_t add_written(Marker& marker);

  // Before commit(). Scans about `budget` bytes, and returns whether that was all there is to do.
  bool mark(const Pause& pause, size_t budget);

  void commit(const Pause& pause, bool in_parallel);
  // After it. Marks all that is left, and reports on the whole trace.
  CycleReport finish(const Pause& pause);
  // After that. Marks the dead finalizable blocks and what only they keep, and returns the size of
  // those. It queues their finalizers if it may and this thread can run them. Otherwise they wait
  // for a later cycle.
  size_t keep_for_finalizers(const Pause& pause, bool may_queue);

  // Drops the marks of an unfinished trace. A full one must follow in the same pause.
  void abandon(const Pause& pause);
  void mark_everything(const Pause& /*pause*/) { colour_every_block(target_.live); }

  Colour live() const { return target_.live; }
  // A bit at each span in which it can have left a block unmarked.
  const Bitmap& judged_spans() const;

 private:
  void add_root(const Root& root);
  void colour_every_block(Colour colour);

  const Setup& setup_;
  Heap& heap_;
  const Tracking& tracking_;
  MarkingTeam& markers_;
  const Mutators& mutators_;
  const RootSet& roots_;
  Finalizers& finalizers_;
  Verifier verifier_;

  MarkTarget target_;
  bool in_parallel_ = false;
  CycleReport report_;
  Duration last_finish_{};
  size_t earlier_root_bytes_ = 0;  // In the pauses before the latest.
};

}  // namespace dgcx::gcx
