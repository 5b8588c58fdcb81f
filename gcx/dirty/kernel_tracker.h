// Written pages, as the kernel reports them.
//
// That takes two descriptors, which a program could close, count or pass to a child. So they belong
// to a thread with a descriptor table of its own, and every request is an errand for that thread.
#pragma once

#include "arch/linux/write_protection.h"
#include "gcx/dirty/write_tracker.h"
#include "thread/errand_thread.h"

namespace dgcx::gcx {

// The kernel's write tracking, used through the thread that owns its descriptors.
class KernelTracker final : public WriteTracker {
 public:
  const char* start() override;
  void stop(Range heap) override;
  bool answers_beside_program() const override { return true; }
  bool take_written(Range heap, std::span<const Range> parts, RangeVisitor visit) override;
  void note_new_mappings() override { has_new_mappings_ = true; }
  const char* blind_spot() override;
  void relax() override;
  void forget() override;
  void join() override { keeper_.service().dismiss(); }

 private:
  void wind_up();
  void disarm_all();

  thread::ErrandThread keeper_{"dgcx-track"};
  bool has_new_mappings_ = false;
  // Only the keeper uses the rest.
  arch::WriteProtection protection_;
  Range covered_;
};

}  // namespace dgcx::gcx
