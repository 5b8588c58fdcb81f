// The part of a concurrent cycle that runs beside the program.
//
// It goes in rounds. Each harvests the written pages, a few chunks at a time, and then marks until
// no work is left. The first round thus marks nearly the whole heap, and each later one only what
// the program wrote during the one before. If the rounds stop shrinking, allocating threads are
// made to help. When they are small, or that fails too, the cycle is ready for its last pause,
// which an allocating thread runs.
//
// All of it is done in short slices inside the gate, by collector threads and by allocating threads
// that are ahead of them. Closing the gate therefore stops it, with all of its work in the backlog.
#pragma once

#include "gcx/mutator/pause.h"
#include "gcx/policy/schedule.h"
#include "thread/service.h"

namespace dgcx::gcx {

class ConcurrentMark {
 public:
  enum class Phase : uint8_t {
    kOff,
    kMarking,
    kReady,
    kVoid,  // Writes may have been missed. The next collection drops the marks.
  };

  // Relaxed: whoever acts on it does so inside the gate, or with it closed.
  Phase phase() const { return phase_.load(std::memory_order_relaxed); }
  bool is_under_way() const { return phase() == Phase::kMarking || phase() == Phase::kReady; }

  void begin(const Pause& pause, const Runway& runway);
  // A last pause that would be long may give up, and let more rounds run, but only a few times.
  bool may_retreat() const { return retreats_ < kMaxRetreats; }
  void retreat(const Pause& pause);
  // How much a last pause may expect to rescan.
  size_t last_round_bytes() const { return last_round_bytes_; }
  void end(const Pause& pause, Phase phase = Phase::kOff);

  // The first two need the turn, and no lock. Without threads, assists do everything.
  void recruit(unsigned threads) { threads_.staff(threads); }
  void dismiss() { threads_.dismiss(); }
  void wake_threads() { bell_.ring(); }

  // For a thread that is about to allocate this much. Takes time in proportion.
  void assist(size_t bytes);
  // Does one slice. False if there was nothing to do.
  bool step();

  // In the child of a fork.
  void forget();

 private:
  static constexpr unsigned kMaxRetreats = 3;

  void start_rounds();
  void start_round();
  bool is_behind() const;
  bool slice();
  bool advance_round(Marker& marker);
  void serve();

  std::atomic<Phase> phase_{Phase::kOff};
  // Set in a pause.
  Runway runway_;
  ptrdiff_t growth_at_start_ = 0;
  unsigned retreats_ = 0;

  Lock round_lock_{Rank::kRounds};  // Guards these, and the tracking.
  size_t next_chunk_ = 0;
  unsigned rounds_ = 0;
  size_t progress_at_round_start_ = 0;
  size_t last_round_bytes_ = 0;

  // Relaxed: they only set the pace.
  alignas(kCacheLineSize) std::atomic<size_t> progress_{0};  // Bytes scanned.
  std::atomic<bool> needs_all_hands_{false};

  Bell bell_;
  thread::Service threads_{"dgcx-collect", bell_,
                           thread::Service::job<&ConcurrentMark::serve>(*this)};
};

inline constinit ConcurrentMark g_concurrent;

}  // namespace dgcx::gcx
