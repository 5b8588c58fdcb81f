#pragma once

#include <cstdint>
#include <span>

#include "base/clock.h"
#include "base/range.h"

namespace dgcx::gcx {

// Knows which pages have been written. A page that it has not armed counts as written. One thread
// at a time uses it.
class WriteTracker {
 public:
  virtual const char* name() const = 0;

  // Returns null, or why it cannot. Not with the world stopped.
  virtual const char* start(uintptr_t heap_base) = 0;
  // `heap` may have lost its huge pages, and can have them back.
  virtual void stop(Range heap) = 0;

  // Whether take_written() arms what it reports. If not, every answer holds all that has been
  // written since arm(), and minor collections would not pay.
  virtual bool rearms() const { return true; }
  // For one that does not, with the world stopped. It may take up to `room` bytes of memory.
  virtual bool arm(std::span<const Range> /*parts*/, size_t /*room*/) { return true; }
  // How long that last took.
  virtual Duration arming_time() const { return {}; }

  // Reports the written pages of some parts of `heap`, in order. False if it does not know. `visit`
  // may be called on another thread, while this one waits.
  virtual bool take_written(Range heap, std::span<const Range> parts, RangeVisitor visit) = 0;
  // Parts of the heap have been mapped, perhaps anew.
  virtual void note_new_mappings() {}

  // For the program's own memory, which may be unmapped at any time. The first may be slow, and
  // comes before the second, and again if that fails. None of these failures affects the heap.
  virtual bool cover_outside(Range pages) = 0;
  virtual bool take_written_outside(Range pages, RangeVisitor visit) = 0;
  virtual bool read_outside(uintptr_t address, std::span<uintptr_t> words) = 0;

  enum class Haste : bool { kNone, kWorldIsStopped };
  // Null, or why a page that is armed now might be written without that showing. In haste, it may
  // finish looking later, and then tells the next caller.
  virtual const char* blind_spot(Haste haste) = 0;

  // No answer will be needed for a while, so every page may as well count as written.
  virtual void relax(Range heap) = 0;

  // In the child of a fork, where nothing is armed: as if it had been stopped.
  virtual void forget() {}
  // After stop(): returns once none of its code is running.
  virtual void join() {}

 protected:
  ~WriteTracker() = default;
};

}  // namespace dgcx::gcx
