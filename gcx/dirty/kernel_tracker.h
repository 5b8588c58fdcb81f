#pragma once

#include "arch/linux/write_protection.h"
#include "base/options.h"
#include "gcx/dirty/kept_tracker.h"

namespace dgcx::gcx {

// Written pages, as userfaultfd reports them. Asking costs little and arms them again.
class KernelTracker final : public KeptTracker {
 public:
  const char* name() const override { return name_of(Tracker::kUserfaultfd); }
  bool take_written(Range heap, std::span<const Range> parts, RangeVisitor visit) override;
  void note_new_mappings() override { has_new_mappings_ = true; }
  bool cover_outside(Range pages) override;
  bool take_written_outside(Range pages, RangeVisitor visit) override;
  void relax(Range heap) override;
  void forget() override;

 private:
  const char* open(uintptr_t heap_base) override;
  void disarm_for_good() override;
  void tend() override;
  bool may_be_split(Range chunk) const override;

  bool has_new_mappings_ = false;
  // Only the keeper uses the rest.
  arch::WriteProtection protection_{memory_};
  Range covered_;
  Range to_disarm_;
  Range to_mend_;
};

}  // namespace dgcx::gcx
