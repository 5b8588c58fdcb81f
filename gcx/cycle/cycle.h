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
// A minor one marks until its budget is spent, which is nearly always enough. The last pause must
// see the roots and the written pages at one instant, so it cannot be split. But until it commits
// it has changed nothing that rounds could not, so if it runs out of time, it retreats.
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
  unsigned helpers = 0;      // Worth having beside the thread that collects.
  Duration budget = kNever;  // For each pause that can leave work to the rounds.
  size_t room = SIZE_MAX;    // The memory that a tracker may take.
};

class Cycle {
 public:
  enum class Phase : uint8_t {
    kOff,
    kMarking,
    kReady,
    kSpoilt,  // Writes may have been missed. The next begin() drops the marks.
  };

  constexpr Cycle(Tracking& tracking, Changes& changes, Trace& trace, Rounds& rounds,
                  Reclaimer& reclaimer)
      : tracking_(tracking),
        changes_(changes),
        trace_(trace),
        rounds_(rounds),
        reclaimer_(reclaimer) {}

  // Relaxed: whoever acts on it does so inside the gate, or with it closed.
  Phase phase() const { return phase_.load(std::memory_order_relaxed); }
  bool is_under_way() const { return phase() == Phase::kMarking || phase() == Phase::kReady; }

  // These two return the report if the cycle has ended, or else null. The first replaces any cycle
  // that has not, and makes a minor one full if there is any doubt about what was written.
  CycleReport* begin(Pause& pause, const Order& order);
  CycleReport* try_to_finish(Pause& pause, unsigned helpers);
  // The phases of the latest of them. The miss is what has kept it from any budget, if anything.
  const PauseTimes& times() const { return times_; }

  // Inside the gate. False if there was nothing to do.
  bool slice(Rounds::Role role);
  Rounds& rounds() const { return rounds_; }

  // Once tracking has ended under it, with no slice running.
  void spoil();

 private:
  CycleReport* begin_full(Pause& pause);
  CycleReport* begin_concurrent(Pause& pause);
  CycleReport* begin_minor(Pause& pause);
  CycleReport* go_beside_program(const Pause& pause);
  bool arm(const Pause& pause);
  bool is_worth_arming_again() const;
  CycleReport* arm_again(const Pause& pause);
  CycleReport* retreat(const Pause& pause);
  CycleReport* finish(Pause& pause);
  void add_roots(const Pause& pause, Trace::Threads threads = Trace::Threads::kRead);
  bool has_time_for_threads(const Pause& pause) const;
  bool harvest(const Pause& pause, Changes::Nursery nursery, bool is_in_haste);
  bool mark_changes(const Pause& pause, bool may_stop);
  Duration deadline_for(const Pause& pause) const;

  Tracking& tracking_;
  Changes& changes_;
  Trace& trace_;
  Rounds& rounds_;
  Reclaimer& reclaimer_;

  std::atomic<Phase> phase_{Phase::kOff};
  // Only pauses use the rest.
  Order order_;
  unsigned retreats_ = 0;
  PauseTimes times_;
  Duration roots_time_{};  // When the threads were last among them.
};

}  // namespace dgcx::gcx
