// Turns the schedule's wishes into orders that can be followed.
//
// The schedule knows only past measurements. It does not know why this collection was asked for,
// whether the kernel has agreed to track writes, or how many CPUs there are. Those come in here.
#pragma once

#include "gcx/cycle/cycle.h"
#include "gcx/footprint/footprint.h"
#include "gcx/mutator/turns.h"

namespace dgcx::gcx {

class Planner {
 public:
  constexpr Planner(Setup& setup, Heap& heap, Pacer& pacer, Tracking& tracking, Turns& turns,
                    CollectionLock& collection_lock, Limits& limits, Footprint& footprint,
                    const Cycle& cycle)
      : setup_(setup),
        heap_(heap),
        pacer_(pacer),
        tracking_(tracking),
        turns_(turns),
        collection_lock_(collection_lock),
        limits_(limits),
        footprint_(footprint),
        cycle_(cycle) {}

  // No lock. The first call asks the host, which may not have read its own settings any earlier.
  // It also starts the tracking that a mode needs, so that one which cannot work says so at once.
  void apply_tuning() {
    if (!is_tuned_) [[unlikely]]
      tune();
  }

  // Needs the turn, and no lock. As in gcx/collector.h.
  void change_settings(const Options& changes);

  // May start a thread, so no lock may be held. Does nothing without the turn.
  void prepare_tracking(Cause cause);
  // No lock.
  bool keeps_stalls_short() const { return tracking_.is_on(); }

  // No lock. Whether an automatic pause is due, whether to begin a cycle or to end one.
  bool is_due() const {
    const Cycle::Phase phase = cycle_.phase();
    if (phase == Cycle::Phase::kMarking) return false;
    if (phase == Cycle::Phase::kReady) return pacer_.is_enabled();
    if (is_replacing_.load(std::memory_order_relaxed)) return pacer_.is_enabled();
    return pacer_.is_due(heap_.growth(), heap_.spans().nursery().added_bytes());
  }

  // No lock. A second huge block of about the same size often replaces the first, and a few of
  // those would double the heap. So that makes a full cycle due, unless marking would cost far
  // more.
  static constexpr size_t kHugeRequest = 16 * kMiB;
  void note_huge_request(size_t bytes);
  // No lock. The size of the request that is about to begin a cycle.
  void note_trigger(size_t bytes) { trigger_bytes_.store(bytes, std::memory_order_relaxed); }

  // The rest need the collection lock.

  // Whether there is anything to do, as things stand now.
  bool is_wanted(Cause cause) const;
  // Whether the next pause is the last of the cycle that is under way, and not the first of
  // another.
  bool ends_cycle(Cause cause) const;
  Order order_for(Cause cause);
  // How many threads should mark between pauses. The turn will do for this.
  unsigned background_threads() const { return divide_up(limits_.spare_cpus(), 4); }

  void learn_from(const CycleReport& report);
  // Fills in its part.
  void describe(Status& status) const;

 private:
  void tune();
  void tell_schedule();
  void start_tracking();
  Plan feasible_plan();
  size_t room_for_tracker(const Runway& runway) const;
  void fall_back_to_stopping(const char* reason);
  CycleKind kind_for(Cause cause, const Plan& plan) const;
  unsigned helpers_for(CycleKind kind);

  Setup& setup_;
  Heap& heap_;
  Pacer& pacer_;
  Tracking& tracking_;
  Turns& turns_;
  CollectionLock& collection_lock_;
  Limits& limits_;
  Footprint& footprint_;
  const Cycle& cycle_;

  // Sequentially consistent: setting it publishes the tuning.
  std::atomic<bool> is_tuned_{false};
  // Relaxed: if threads race, either request will do.
  std::atomic<size_t> last_huge_request_{0};
  std::atomic<bool> is_replacing_{false};
  std::atomic<size_t> trigger_bytes_{0};
  size_t last_trigger_bytes_ = 0;
  std::atomic<size_t> last_full_scanned_bytes_{0};
  size_t stress_cycles_ = 0;
  const char* told_refusal_ = nullptr;
};

}  // namespace dgcx::gcx
