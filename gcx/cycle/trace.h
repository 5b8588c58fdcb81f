// The marking of one cycle, in steps that any number of pauses can share.
//
// All of its state is in the blocks' colours and the markers' backlog, and none on a stack. So a
// pause need only read the roots, and may leave what they point at queued. The program may then
// run, as long as the roots and the changes are added again afterwards. In a pause, helpers join in
// and marks are plain stores.
//
// With `verify=1`, every root passes through the verifier on its way to the markers.
#pragma once

#include "gcx/check/verifier.h"
#include "gcx/cycle/changes.h"
#include "gcx/mark/marking_team.h"
#include "gcx/roots/root_set.h"

namespace dgcx::gcx {

class Trace {
 public:
  constexpr Trace(const Setup& setup, Heap& heap, const Tracking& tracking, MarkingTeam& markers,
                  const Mutators& mutators, const RootSet& roots, StandingRoots& standing_roots,
                  Finalizers& finalizers, Changes& changes)
      : setup_(setup),
        heap_(heap),
        tracking_(tracking),
        markers_(markers),
        mutators_(mutators),
        roots_(roots),
        standing_roots_(standing_roots),
        finalizers_(finalizers),
        changes_(changes) {}

  // Chooses the colour. The last sweep must be finished.
  void begin(const Pause& pause, CycleKind kind);

  // Starts each pause's part. Nothing is scanned but roots, until mark_until() allows more.
  void enter(const Pause& pause, bool in_parallel);
  void mark_until(Duration deadline) { markers_.set_deadline(deadline); }
  // A trace that is not done in one pause leaves the standing ones to its Changes. Only its last
  // pause must read the threads.
  enum class Threads : bool { kRead, kPutOff };
  void add_roots(const Pause& pause, Threads threads = Threads::kRead);
  bool add_changes(const Pause& pause, Duration deadline);
  Marker& marker() { return markers_.lead(); }
  // Returns whether all is marked. The roots have been read in any case.
  bool mark(const Pause& pause);
  // After that, if the program is to run.
  void leave(const Pause& pause);

  // Marks all that is left, and reports on the whole trace. The report stays here until the next
  // one begins, since the caller may be on a small fiber.
  CycleReport& finish(const Pause& pause);
  // After that. Marks the dead finalizable blocks and what only they keep, and returns the size of
  // those. It queues their finalizers if it may and this thread can run them. Otherwise they wait
  // for a later cycle. It releases the pause before anything that may take long.
  size_t keep_for_finalizers(Pause& pause, bool may_queue);

  // Drops the marks of an unfinished trace. A full one must follow in the same pause.
  void abandon(const Pause& pause);
  void mark_everything(const Pause& /*pause*/) { colour_every_block(target_.live); }

  Colour live() const { return target_.live; }
  // A bit at each span in which it can have left a block unmarked.
  const Bitmap& judged_spans() const;

 private:
  void add_root(const Root& root);
  bool reads_every_word() const;
  size_t marked_reserved_bytes() const;
  void release(Pause& pause);
  void colour_every_block(Colour colour);

  const Setup& setup_;
  Heap& heap_;
  const Tracking& tracking_;
  MarkingTeam& markers_;
  const Mutators& mutators_;
  const RootSet& roots_;
  StandingRoots& standing_roots_;
  Finalizers& finalizers_;
  Changes& changes_;
  Verifier verifier_;

  MarkTarget target_;
  bool in_parallel_ = false;
  CycleReport report_;
  Duration last_finish_{};
  size_t all_root_bytes_ = 0;  // In every pause.
};

}  // namespace dgcx::gcx
