// The roots that need not be read in every pause: the registered ones, and large ranges.
//
// What a root pointed at stays marked until the next full cycle. So a registered root is read once
// in that time, and a page of a large range again only if it is written. Both can also be read
// while the program runs. It may then unmap a range at any moment, even before it has removed it,
// so such pages are read through the tracker, which takes no fault.
//
// A range that cannot be tracked, such as shared memory, is read whole in every pause.
//
// Needs a pause, or else a slice with the lock of the rounds. The tracking must be working.
#pragma once

#include "base/range_queue.h"
#include "gcx/dirty/page_copies.h"
#include "gcx/dirty/tracking.h"
#include "gcx/mutator/pause.h"
#include "gcx/roots/registrations.h"

namespace dgcx::gcx {

class StandingRoots {
 public:
  using Reader = FunctionRef<void(std::span<const uintptr_t> words)>;

  constexpr StandingRoots(const Setup& setup, const Heap& heap, Tracking& tracking,
                          Registrations& registrations)
      : setup_(setup), heap_(heap), tracking_(tracking), registrations_(registrations) {}

  // For a full cycle: nothing has been read. This one needs no tracking.
  void forget(const Pause& pause);
  void for_each_large_range(const Pause& pause, RangeVisitor visit);
  size_t bytes(const Pause& pause);

  // Finds what is unread. To start tracking a range takes long, so that is for a patient caller.
  void harvest(const Pause& pause, bool is_patient);
  // The same in pieces, beside the program. The second returns whether there are more.
  void start_harvest() { next_range_ = next_offset_ = 0; }
  bool harvest_some();

  // Reads what cannot be tracked, and the unread rest unless that is more than `most` bytes.
  // Returns whether it did. The words stay for the whole pause.
  bool read(const Pause& pause, size_t most, Reader reader);
  // Beside the program. The words last only for the call. False if there were none.
  bool read_some(size_t most, Reader reader);

  // For the verifier. is_old() says whether a word was there when it was last read.
  using IsOld = FunctionRef<bool(const uintptr_t* place, uintptr_t word)>;
  void for_each(const Pause& pause, FunctionRef<void(const Root&, IsOld)> visit);

  // In the child of a fork.
  void forget_queue() { unread_ = {}; }

 private:
  void harvest(LargeRange& range, Range piece, bool is_patient);
  void give_up_on(Range pages);
  void note_reading(uintptr_t address, std::span<const uintptr_t> words);

  const Setup& setup_;
  const Heap& heap_;
  Tracking& tracking_;
  Registrations& registrations_;
  RangeQueue unread_;
  size_t next_range_ = 0;
  size_t next_offset_ = 0;
  MappedVector<uintptr_t> buffer_;
  PageCopies copies_;
};

}  // namespace dgcx::gcx
