#pragma once

#include <cstdint>
#include <span>

#include "base/range.h"

namespace dgcx::gcx {

// Knows which pages of the heap have been written. A page that it has not armed counts as written.
// One thread at a time uses it.
class WriteTracker {
 public:
  // Returns null, or why it cannot. Not with the world stopped.
  virtual const char* start() = 0;
  // `heap` may have lost its huge pages, and can have them back.
  virtual void stop(Range heap) = 0;

  // Whether take_written() works while the program runs. If not, it is only asked in pauses, and
  // the last pause of a concurrent cycle gets all that has been written since the one before.
  virtual bool answers_beside_program() const = 0;

  // Arms some parts of `heap`, and then reports their written pages in order. False if it does not
  // know. `visit` may be called on another thread, while this one waits.
  virtual bool take_written(Range heap, std::span<const Range> parts, RangeVisitor visit) = 0;

  // Parts of the heap have been mapped, perhaps anew.
  virtual void note_new_mappings() {}

  // Null, or why a page that is armed now might be written without that showing.
  virtual const char* blind_spot() { return nullptr; }

  // A hint that no answer will be needed for a while, so every page may as well count as written.
  virtual void relax() {}

  // In the child of a fork, where nothing is armed: as if it had been stopped.
  virtual void forget() {}
  // After stop(): returns once none of its code is running.
  virtual void join() {}

 protected:
  ~WriteTracker() = default;
};

}  // namespace dgcx::gcx
