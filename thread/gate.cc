#include "thread/gate.h"

#include "arch/linux/fence.h"
#include "base/message.h"
#include "thread/region.h"
#include "thread/stopper.h"
#include "thread/straggler.h"

namespace dgcx::thread {
namespace {

// A thread sets its busy flag and then reads this word; the collector sets this word and then
// reads the flags. Without a fence in the middle of both, each could miss the other.
alignas(kCacheLineSize) constinit Futex g_closed{0};

// Returns whether the gate is closed. Release and acquire: a collector must see the work that was
// done inside, and the next thread inside must see the collector's.
bool set_busy(Member& self, uint32_t busy) {
  self.busy.store(busy, std::memory_order_release);
  arch::light_fence();
  return g_closed.load(std::memory_order_acquire) != 0;
}

void leave(Member& self) {
  if (set_busy(self, 0)) futex_wake(self.busy);
}

[[gnu::noinline]] void wait_outside(Member& self) {
  leave(self);
  // This is a safepoint. Where it cannot be a blocking region, it looks for a pause now and then.
  while (g_closed.load() != 0) {
    safepoint();
    wait_in_region(g_closed, 1, safepoint_interval());
  }
}

// Needs the registry lock.
bool has_other_threads() {
  return first_member() != current() || (current() != nullptr && current()->next != nullptr);
}

}  // namespace

InsideGate::InsideGate(Member& self) : self_(self) {
  expect_to_take(Rank::kGate);
  while (set_busy(self, 1)) wait_outside(self);
  if (kIsCheckedBuild) note_taken(Rank::kGate);
}

InsideGate::~InsideGate() {
  if (kIsCheckedBuild) note_released(Rank::kGate);
  leave(self_);
}

void close_gate() {
  DGCX_CHECK(current() == nullptr || current()->busy.load() == 0);
  registry_lock().lock();
  g_closed.store(1);
  if (has_other_threads()) arch::heavy_fence();
  for (Member* member = first_member(); member != nullptr; member = member->next) {
    if (spin_until([&] { return member->busy.load() == 0; })) continue;
    // The program may keep a thread suspended from one closing to the next. It was stopped at a
    // closed gate, so it is not inside, though it may not have lowered its flag yet.
    if (whereabouts_of(member->handle) != nullptr) continue;
    for (Patience patience; member->busy.load() != 0;) {
      if (!patience.wait(member->busy, 1) && patience.has_just_run_out())
        name_straggler(member->handle, 0);
    }
  }
}

void open_gate() {
  const bool may_have_waiters = has_other_threads();
  g_closed.store(0);
  registry_lock().unlock();
  if (may_have_waiters) futex_wake(g_closed);
}

}  // namespace dgcx::thread
