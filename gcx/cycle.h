#pragma once

#include "gcx/pause.h"
#include "gcx/sizing.h"

namespace dgcx::gcx {

enum class CycleKind : uint8_t {
  kFull,
  // For shutdown. Stacks and TLS are not roots, so what only they hold is finalized. Threads may
  // still be using it, so nothing is reclaimed.
  kFinalizeOnly,
};

struct CycleResult {
  HeapMeasurements measured;
  size_t kept_for_finalizers = 0;  // Marked, but not counted as live.
};

// The steps of one collection. The state of the marking is in the team, not on this stack.
class Cycle {
 public:
  explicit Cycle(CycleKind kind) : kind_(kind) {}

  // Chooses the colour and gives the markers their roots. The last sweep must be finished.
  void begin(const Pause& pause, uintptr_t stack_top, bool in_parallel);
  void drain();
  // Queues finalizers and leaves the heap ready to be swept.
  CycleResult finish(const Pause& pause);

 private:
  void keep_everything() const;
  void start_sweep() const;

  CycleKind kind_;
  Colour live_ = Colour::kEven;
  MarkTotals totals_;
};

}  // namespace dgcx::gcx
