// One collection, of any kind, from its first pause to its last.
//
// Every kind is the same three things: a trace from the roots, perhaps some rounds beside the
// program, and the reclaiming of what was not marked. They differ in how much a pause may mark.
//
//               begin()                  slice()            try_to_finish()
//      kOff  ------------>  kMarking  ----------->  kReady  --------------->  kOff
//        |                     ^                      |
//        +--> kOff, if one     +------- retreats -----+
//             pause will do
//
// A full cycle has no budget, and so takes one pause. A concurrent one marks nothing in its first.
// A minor one marks for a few milliseconds, which is nearly always enough. The last pause must see
// the roots and the written pages at one instant, so it cannot be split. But until it commits it
// has changed nothing that rounds could not, so if it finds too much to do, it retreats.
#pragma once

#include <optional>

#include "gcx/cycle/reclaimer.h"
#include "gcx/cycle/rounds.h"

namespace dgcx::gcx {

struct Order {
  Cause cause{};
  CycleKind kind = CycleKind::kFull;
  // Without one, a minor cycle must end in its first pause. A concurrent one needs it.
  std::optional<Runway> runway;
  unsigned helpers = 0;  // Worth having beside the thread that collects.
};

class Cycle {
 public:
  enum class Phase : uint8_t {
    kOff,
    kMarking,
    kReady,
    kSpoilt,  // Writes may have been missed. The next begin() drops the marks.
  };

  constexpr Cycle(const Heap& heap, Tracking& tracking, Trace& trace, Rounds& rounds,
                  Reclaimer& reclaimer)
      : heap_(heap), tracking_(tracking), trace_(trace), rounds_(rounds), reclaimer_(reclaimer) {}

  // Relaxed: whoever acts on it does so inside the gate, or with it closed.
  Phase phase() const { return phase_.load(std::memory_order_relaxed); }
  bool is_under_way() const { return phase() == Phase::kMarking || phase() == Phase::kReady; }

  // These two return a report if the cycle has ended. The first replaces any cycle that has not,
  // and makes a minor one full if there is any doubt about what was written.
  std::optional<CycleReport> begin(const Pause& pause, const Order& order);
  std::optional<CycleReport> try_to_finish(const Pause& pause, bool in_parallel);
  // What the latest of them spent on asking for the written pages.
  Duration harvest_time() const { return harvest_time_; }

  // Inside the gate. False if there was nothing to do.
  bool slice();
  const Rounds& rounds() const { return rounds_; }

  // Once tracking has ended under it, with no slice running.
  void spoil();

 private:
  std::optional<CycleReport> begin_full(const Pause& pause, CycleKind kind, bool in_parallel);
  std::optional<CycleReport> begin_minor(const Pause& pause, const Order& order);
  std::optional<CycleReport> go_beside_program(const Pause& pause, const Runway& runway);
  bool retreat(const Pause& pause);
  CycleReport finish(const Pause& pause);
  bool harvest(bool (Tracking::*how)());

  const Heap& heap_;
  Tracking& tracking_;
  Trace& trace_;
  Rounds& rounds_;
  Reclaimer& reclaimer_;

  std::atomic<Phase> phase_{Phase::kOff};
  // Only pauses use the rest.
  Cause cause_{};
  unsigned retreats_ = 0;
  Duration harvest_time_{};
};

}  // namespace dgcx::gcx
