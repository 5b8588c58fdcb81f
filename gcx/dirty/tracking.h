// Finds the parts of the heap in which a marked block may have gained a pointer.
//
// Rule "dirty by default". Only the chunks of the scanned pool are tracked, and a page counts as
// written unless it was armed and the tracker says that it is clean. Pages are armed before they
// are read, so a write that races with the read shows the next time. A device's write never shows,
// so between those two steps it is confirmed that none can be under way.
//
// Needs the collection lock, except that start() needs the turn, and that a concurrent mark
// harvests from inside the gate, one thread at a time.
#pragma once

#include <span>

#include "base/mapped_vector.h"
#include "gcx/dirty/fork_tracker.h"
#include "gcx/dirty/kernel_tracker.h"
#include "gcx/dirty/shadow.h"
#include "gcx/heap/heap.h"
#include "gcx/policy/setup.h"

namespace dgcx::gcx {

class Tracking {
 public:
  constexpr Tracking(const Setup& setup, Heap& heap) : setup_(setup), heap_(heap) {}

  // While it is off. Otherwise it takes the first of its own two that starts.
  void use(WriteTracker& tracker);

  // Likewise. It will never start.
  void refuse(const char* reason) { refusal_ = reason; }

  // With no lock held. After a refusal it stays off, for as long as the cause may last.
  bool start();
  void stop();
  // See WriteTracker.
  void relax();
  // As stop(), and waits for the tracker's thread.
  void dismiss();
  // In the child of a fork, which must start its own.
  void forget();

  // No lock. Relaxed: without one, it is only a hint.
  bool is_on() const { return is_on_.load(std::memory_order_relaxed); }
  // Null if there has been none.
  const char* refusal() const { return refusal_.load(std::memory_order_relaxed); }
  bool is_working() const { return is_on() && refusal() == nullptr; }
  // Whether the refusal is for something which the program may stop doing.
  bool refusal_may_pass() const { return refusal_may_pass_; }

  void give_up_for_want_of_memory();

  // No lock. Null until a tracker has started.
  const char* name() const { return name_; }
  // Null, or why it is not the better of the two.
  const char* reason_for_tracker() const { return kernels_refusal_; }

  // The rest are for while it is on.
  bool rearms() const { return tracker_->rearms(); }
  Duration arming_time() const { return tracker_->arming_time(); }
  WriteTracker& outside() { return *tracker_; }

  bool can_arm(size_t room) const { return rearms() || room >= 16 * kMiB; }
  // World stopped, before a concurrent cycle. A tracker that does not rearm is armed for the heap
  // and for the ranges that list_outside() reports. False if it cannot be, this time.
  bool arm(size_t room, FunctionRef<void(RangeVisitor)> list_outside);

  // Each replaces written(). False means that nothing is known, and counts as a refusal.
  bool harvest_chunks(size_t first, size_t end);
  // World stopped.
  bool harvest_all();
  // Likewise, but the nursery counts as written and is not armed, since it is about to be refilled.
  bool harvest_beside_nursery();

  // Between a harvest and the reading of its pages. False counts as a refusal too.
  bool confirm(WriteTracker::Haste haste);

  std::span<const Range> written() const { return written_; }

  // After each harvest, and in a pause only once it has been verified.
  void update_shadow();
  const Shadow& shadow() const { return shadow_; }

 private:
  bool keeps_shadow() const { return setup_.options.verify || setup_.options.checksum; }
  Range range_of(size_t first_page, size_t end_page) const;
  bool choose_chunks(size_t first, size_t end, bool with_nursery);
  bool take_written(bool parts_are_chosen);
  void copy_heap_to_shadow();
  const char* start_tracker();

  const Setup& setup_;
  Heap& heap_;
  KernelTracker kernel_;
  ForkTracker fork_;
  WriteTracker* tracker_ = &kernel_;
  std::atomic<const char*> name_{nullptr};
  std::atomic<const char*> kernels_refusal_{nullptr};
  std::atomic<bool> is_on_{false};
  std::atomic<const char*> refusal_{nullptr};
  std::atomic<bool> refusal_may_pass_{false};
  MappedVector<Range> parts_;
  MappedVector<Range> written_;
  size_t seen_generation_ = 0;
  Shadow shadow_;
};

}  // namespace dgcx::gcx
