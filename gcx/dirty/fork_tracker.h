#pragma once

#include "arch/linux/twin.h"
#include "base/options.h"
#include "gcx/dirty/kept_tracker.h"

namespace dgcx::gcx {

// Written pages, as those that a sleeping child no longer shares. For where userfaultfd is refused.
//
// To arm takes a clone, whose cost follows the process's mappings and small pages. So it is done
// once for a cycle, and afterwards the huge pages are mended. Each written page is held twice, so
// the keeper watches how many there are, and ends the child before they outgrow their room.
class ForkTracker final : public KeptTracker {
 public:
  const char* name() const override { return name_of(Tracker::kFork); }
  bool rearms() const override { return false; }
  bool arm(std::span<const Range> parts, size_t room) override;
  Duration arming_time() const override { return arming_time_; }
  bool take_written(Range heap, std::span<const Range> parts, RangeVisitor visit) override;
  bool cover_outside(Range /*pages*/) override { return true; }
  bool take_written_outside(Range pages, RangeVisitor visit) override;
  void relax(Range heap) override;
  void forget() override;

 private:
  const char* open(uintptr_t heap_base) override;
  void disarm_for_good() override { twin_.end(); }
  void tend() override;
  bool may_be_split(Range chunk) const override { return twin_.owns_all_of(chunk); }
  void watch_copies();

  Duration arming_time_{};
  // Only the keeper uses the rest.
  arch::Twin twin_{memory_};
  size_t room_ = 0;
  Range to_mend_;
};

}  // namespace dgcx::gcx
