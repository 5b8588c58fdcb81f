// What the two real trackers have in common: a keeper.
//
// Each needs descriptors, which a program could close, count or pass to a child. So they belong to
// a thread with a descriptor table of its own, and every request is an errand for that thread.
// Between errands it does chores, which it leaves as soon as it is wanted.
#pragma once

#include "arch/linux/own_memory.h"
#include "arch/linux/unseen_writers.h"
#include "gcx/dirty/write_tracker.h"
#include "thread/errand_thread.h"

namespace dgcx::gcx {

class KeptTracker : public WriteTracker {
 public:
  const char* start(uintptr_t heap_base) final;
  void stop(Range heap) final;
  bool read_outside(uintptr_t address, std::span<uintptr_t> words) final;
  const char* blind_spot(Haste haste) final;
  void forget() override;
  void join() final { keeper_.service().dismiss(); }

 protected:
  constexpr KeptTracker() = default;
  ~KeptTracker() = default;

  // These run on the keeper. The first opens the memory too.
  virtual const char* open(uintptr_t heap_base) = 0;
  virtual void disarm_for_good() = 0;
  virtual void tend() = 0;
  virtual bool may_be_split(Range chunk) const = 0;

  // A write to an armed huge page has split it. Mends the first chunk, and drops it from the range.
  void mend_first_chunk(Range& chunks) const;

  thread::ErrandThread keeper_{"dgcx-track", Callback::to<&KeptTracker::do_chores>(*this)};
  arch::OwnMemory memory_;

 private:
  const char* reason_in(const arch::UnseenWriters& found);
  void do_chores();
  void wind_up();

  arch::UnseenWriters writers_;
  const char* lasting_reason_ = nullptr;
  Range to_mend_at_end_;
  bool is_crowded_ = false;  // The mappings are too many to read in a pause.
  bool owes_reading_ = false;
};

}  // namespace dgcx::gcx
