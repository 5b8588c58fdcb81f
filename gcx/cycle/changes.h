// What a trace must read besides the roots of each pause: the written pages of the heap, and the
// standing roots that are new or written.
//
// A harvest only queues them. A pause then reads as many as it has time for, and slices do the
// rest. Nothing is read before the harvest has been confirmed.
#pragma once

#include "gcx/mark/marker.h"
#include "gcx/roots/standing_roots.h"

namespace dgcx::gcx {

class Changes {
 public:
  // In bytes, since begin().
  struct Totals {
    size_t rescanned = 0;
    size_t standing_roots = 0;

    size_t sum() const { return rescanned + standing_roots; }
  };

  constexpr Changes(Heap& heap, Tracking& tracking, StandingRoots& standing_roots)
      : heap_(heap), tracking_(tracking), standing_roots_(standing_roots) {}

  void begin(const Pause& pause, CycleKind kind, Colour live);
  const Totals& totals() const { return totals_; }

  // These return false if writes may have been missed.

  // Before a concurrent cycle. See Tracking::arm().
  bool arm(const Pause& pause, size_t room);
  // Before a full one, which reads everything anyway. The next minor one should not have to.
  bool rearm(const Pause& pause);
  enum class Nursery : bool { kArmed, kLeftAlone };
  bool harvest(const Pause& pause, Nursery nursery, bool is_patient);
  // Of the heap.
  size_t unread_bytes() const { return written_.bytes(); }

  // Returns whether it has given the marker all of them.
  bool add(const Pause& pause, Marker& marker, Duration deadline);
  // Only those that no harvest can tell anything about.
  void add_untracked(const Pause& pause, Marker& marker);

  // The same in pieces, for slices with the lock of the rounds.
  void start_harvest();
  bool is_harvested() const { return stage_ == Stage::kDone; }
  bool harvest_some();
  // False if there were none.
  bool add_some(Marker& marker, size_t most);

  // In the child of a fork.
  void forget();

 private:
  enum class Stage : uint8_t { kHeap, kStandingRoots, kDone };

  bool queue_written();
  bool add_standing_roots(const Pause& pause, Marker& marker, size_t most);
  void add_retagged(Marker& marker);

  Heap& heap_;
  Tracking& tracking_;
  StandingRoots& standing_roots_;
  Colour live_ = Colour::kEven;
  RangeQueue written_;
  Totals totals_;
  Stage stage_ = Stage::kDone;
  size_t next_chunk_ = 0;
};

}  // namespace dgcx::gcx
