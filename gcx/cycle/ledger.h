#pragma once

#include "gcx/mutator/mutators.h"
#include "gcx/mutator/pause.h"

namespace dgcx::gcx {

// The collector's accounts, of time and of bytes.
//
// No one counts blocks as they die. The bytes in use are those ever allocated, less those freed
// and those reclaimed, and each cycle sets the last of those so that the sum is what it marked.
class Ledger {
 public:
  constexpr Ledger(Heap& heap, CollectionLock& collection_lock, World& world,
                   const Mutators& mutators)
      : heap_(heap), collection_lock_(collection_lock), world_(world), mutators_(mutators) {}

  // At the end of a cycle's last pause. Returns the bytes that it has reclaimed.
  size_t note_survivors(const Quiescence& quiescence);
  // These need the collection lock. A pause is short if it is that of a minor or concurrent cycle.
  void note_pause(const PauseTimes& times, bool is_short);
  void note_cycle(const CycleReport& report);

  // No lock.
  Timings timings() const;
  Usage usage() const;

 private:
  Heap& heap_;
  CollectionLock& collection_lock_;
  World& world_;
  const Mutators& mutators_;
  Timings timings_;
  size_t reclaimed_bytes_ = 0;
};

}  // namespace dgcx::gcx
