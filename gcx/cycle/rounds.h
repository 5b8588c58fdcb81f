// The part of a trace that runs beside the program.
//
// The program keeps writing pointers into blocks that have been scanned, so marking goes in rounds.
// Each harvests the written pages, a few chunks at a time, and then marks until no work is left.
// The first round thus marks nearly the whole heap, and each later one only what the program wrote
// during the one before. If the rounds stop shrinking, every allocating thread is made to help.
// When one would fit in a pause, or that fails too, it is time for the last pause.
//
// All of it is done in short slices inside the gate, by any number of threads. Closing the gate
// therefore stops it, with all of its work in the backlog.
#pragma once

#include "gcx/cycle/trace.h"
#include "gcx/policy/schedule.h"

namespace dgcx::gcx {

class Rounds {
 public:
  // Each is about a tenth of a millisecond, which is how long a pause may have to wait for one.
  static constexpr size_t kSliceBytes = 128 * kKiB;

  enum class Outcome : uint8_t {
    kNoWork,  // Other threads hold all that there is.
    kWorked,
    kConverged,   // This and the next end the rounds.
    kLostWrites,  // The trace can never be finished.
  };

  // A harvest waits for the tracker's thread, so an allocating thread leaves it to a leader.
  enum class Role : bool { kLeader, kAssistant };

  constexpr Rounds(Heap& heap, const Tracking& tracking, MarkingTeam& markers, Changes& changes,
                   Trace& trace)
      : heap_(heap), tracking_(tracking), markers_(markers), changes_(changes), trace_(trace) {}

  // `budget` is that of the last pause.
  void begin(const Pause& pause, const Runway& runway, Duration budget);
  // After a last pause that has retreated.
  void go_on(const Pause& pause);
  // By one request of this size. No lock, so it is only a hint.
  bool would_be_overrun_by(size_t bytes) const {
    return bytes >= overrunning_bytes_.load(std::memory_order_relaxed);
  }
  // World stopped. For a tracker that does not rearm: the most that it should now report, if it
  // is not in doubt.
  size_t expected_written_bytes() const { return 2 * last_harvest_bytes_ + small_round_bytes_; }
  size_t last_rescanned_bytes() const { return last_rescanned_bytes_; }
  // Whether the heap has grown so far past the runway that a retreat would cost too much memory.
  bool are_overrun() const { return allocated_bytes() >= 3 * runway_.overrunning_bytes(); }
  // Whether they ended because they had stopped shrinking.
  bool are_outrun() const { return are_outrun_; }
  Pace pace() const;

  // Inside the gate.
  Outcome slice(Role role);
  // How much the heap has grown since any thread last asked.
  size_t take_new_growth();
  // Whether allocating threads should do slices too.
  bool is_behind() const;
  // The bytes scanned so far. Any thread.
  size_t progress() const { return progress_.load(std::memory_order_relaxed); }

  // In the child of a fork.
  void forget() { lock_.reset(); }

 private:
  void start_round();
  size_t allocated_bytes() const;
  Outcome advance(Marker& marker, Role role);
  Outcome end_round();

  Heap& heap_;
  const Tracking& tracking_;
  MarkingTeam& markers_;
  Changes& changes_;
  Trace& trace_;

  // Set in a pause.
  Runway runway_;
  size_t small_round_bytes_ = 0;
  std::atomic<size_t> overrunning_bytes_{SIZE_MAX};
  ptrdiff_t growth_at_start_ = 0;

  Lock lock_{Rank::kRounds};  // Guards these, the changes and the tracking.
  bool have_ended_ = false;
  bool are_outrun_ = false;
  unsigned count_ = 0;
  size_t progress_at_round_start_ = 0;
  Changes::Totals totals_at_round_start_;
  size_t first_round_bytes_ = 0;
  size_t last_round_bytes_ = 0;
  size_t last_harvest_bytes_ = 0;
  size_t last_rescanned_bytes_ = 0;

  // Relaxed: they only set the pace.
  alignas(kCacheLineSize) std::atomic<size_t> progress_{0};
  std::atomic<size_t> assisted_{0};
  std::atomic<size_t> seen_growth_{0};
  std::atomic<bool> needs_all_hands_{false};
};

}  // namespace dgcx::gcx
