// The part of a trace that runs beside the program.
//
// The program keeps writing pointers into blocks that have been scanned, so marking goes in rounds.
// Each harvests the written pages, a few chunks at a time, and then marks until no work is left.
// The first round thus marks nearly the whole heap, and each later one only what the program wrote
// during the one before. If the rounds stop shrinking, every allocating thread is made to help.
// When they are small, or that fails too, it is time for the last pause.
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

  constexpr Rounds(Heap& heap, Tracking& tracking, MarkingTeam& markers, Trace& trace)
      : heap_(heap), tracking_(tracking), markers_(markers), trace_(trace) {}

  void begin(const Pause& pause, const Runway& runway);
  // After a last pause that has retreated.
  void go_on(const Pause& pause);
  // By one request of this size. No lock, so it is only a hint.
  bool would_be_overrun_by(size_t bytes) const {
    return bytes >= overrunning_bytes_.load(std::memory_order_relaxed);
  }
  // What a last pause may expect to rescan.
  size_t last_round_bytes() const { return last_round_bytes_; }

  // Inside the gate.
  Outcome slice();
  // Whether allocating threads should do slices too.
  bool is_behind() const;
  // The bytes scanned so far. Any thread.
  size_t progress() const { return progress_.load(std::memory_order_relaxed); }

  // In the child of a fork.
  void forget() { lock_.reset(); }

 private:
  void start_round();
  Outcome advance(Marker& marker);
  Outcome harvest_some(Marker& marker);
  Outcome end_round();

  Heap& heap_;
  Tracking& tracking_;
  MarkingTeam& markers_;
  Trace& trace_;

  // Set in a pause.
  Runway runway_;
  std::atomic<size_t> overrunning_bytes_{SIZE_MAX};
  ptrdiff_t growth_at_start_ = 0;

  Lock lock_{Rank::kRounds};  // Guards these, and the tracking.
  bool have_ended_ = false;
  size_t next_chunk_ = 0;
  unsigned count_ = 0;
  size_t progress_at_round_start_ = 0;
  size_t last_round_bytes_ = 0;

  // Relaxed: they only set the pace.
  alignas(kCacheLineSize) std::atomic<size_t> progress_{0};
  std::atomic<bool> needs_all_hands_{false};
};

}  // namespace dgcx::gcx
