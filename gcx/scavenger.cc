#include "gcx/scavenger.h"

#include <utility>

#include "thread/helper.h"
#include "thread/world.h"

namespace dgcx::gcx {
namespace {

constexpr size_t kManyBytes = 16 * kMiB;
constexpr Duration kPeriod = std::chrono::milliseconds(500);
// A page is worth keeping if the program, at its present pace, gets to it within this many periods.
constexpr size_t kPeriodsAhead = 20;
// Locks are not fair, so a collector that waits for the growth lock needs a gap after each stint.
constexpr Duration kStint = std::chrono::microseconds(300);
constexpr Duration kGap = std::chrono::microseconds(20);

}  // namespace

bool Scavenger::is_needed_for(size_t spare_bytes) {
  if (spare_bytes < kManyBytes || !is_enabled_) return false;
  uint32_t state = state_;
  // A thread that is about to end either sees this change or has made it fail.
  if (state == kRunning) state_.compare_exchange_strong(state, kAskedAgain);
  return state == kOff && now() >= next_attempt_.load();
}

void Scavenger::start() {
  // A thread that is ending may need a lock of malloc's, which a suspended thread may hold.
  uint32_t off = kOff;
  if (thread::has_suspended_all() || !state_.compare_exchange_strong(off, kStarting)) return;
  join();
  const auto body = [](void* self) -> void* {
    static_cast<Scavenger*>(self)->serve();
    return nullptr;
  };
  is_joinable_ = thread::start_helper(thread_, "dgcx-scavenge", body, this);
  if (!is_joinable_) next_attempt_ = now() + kPeriod;
  state_ = is_joinable_ ? kRunning : kOff;
}

void Scavenger::serve() {
  was_quiet_ = false;
  for (uint32_t seen = kRunning; seen != kDismissed;) {
    const Duration end = now() + kPeriod;
    while ((seen = state_) != kDismissed && now() < end) futex_wait_for(state_, seen, end - now());
    if (seen == kDismissed) return;
    if (seen == kAskedAgain && state_.compare_exchange_strong(seen, kRunning)) was_quiet_ = false;
    seen = kRunning;
    if (!scavenge() && state_.compare_exchange_strong(seen, kOff)) return;
  }
}

bool Scavenger::scavenge() {
  const size_t pace = (taken_pages() - taken_pages_) * kPageSize;
  const size_t until_collection = std::max<ptrdiff_t>(pacer_.allowance() - heap_.growth(), 0);
  Duration stint_end = now() + kStint;
  discarder_.discard_idle(std::min(until_collection, pace * kPeriodsAhead),
                          [&](FunctionRef<bool()> step) {
                            if (now() >= stint_end) {
                              sleep_for(kGap);
                              stint_end = now() + kStint;
                            }
                            // Or a pause or a fork could find pages that are neither free nor in a
                            // span.
                            const Locked growing(heap_.growth_lock());
                            return state_ != kDismissed && step();
                          });
  discarder_.mark_idle();
  taken_pages_ = taken_pages();
  // What is spare after two quiet periods is what the system will not take.
  const bool is_done = std::exchange(was_quiet_, pace == 0) && pace == 0;
  const Locked locked(heap_.lock());
  return heap_.supply().spare_bytes() >= kManyBytes / 2 && !is_done;
}

size_t Scavenger::taken_pages() const {
  const Locked locked(heap_.lock());
  return heap_.supply().pages().taken_pages();
}

void Scavenger::dismiss() {
  state_ = kDismissed;
  futex_wake(state_);
  join();
  state_ = kOff;
}

void Scavenger::forget() {
  state_ = kOff;
  is_joinable_ = false;
}

void Scavenger::join() {
  if (std::exchange(is_joinable_, false)) thread::join_helper(thread_);
}

}  // namespace dgcx::gcx
