#include "gcx/mutator/turns.h"

#include <utility>

#include "thread/stopper.h"
#include "thread/world.h"

namespace dgcx::gcx {

bool Turns::try_begin() {
  uint32_t count = count_;
  t_has_turn = count % 2 == 0 && count_.compare_exchange_strong(count, count + 1);
  if (t_has_turn) note_progress();
  return t_has_turn;
}

bool Turns::begin() {
  while (!try_begin()) {
    if (!wait()) return false;
  }
  return true;
}

void Turns::end() {
  if (!std::exchange(t_has_turn, false)) return;
  ++count_;
  if (waiters_ != 0) futex_wake(count_);
}

bool Turns::wait() {
  constexpr auto kPatience = std::chrono::seconds(1);
  const uint32_t seen = count_;
  if (seen % 2 == 0 || t_has_turn) return true;
  expect_to_take(Rank::kProgram);
  ++waiters_;
  size_t progress = 0;
  for (Duration stalled{};
       count_ == seen && lost_at_.load(kAnyOrder) != progress_.load(kAnyOrder);) {
    const Duration nap = thread::safepoint_interval();
    if (futex_wait_for(count_, seen, nap)) continue;
    thread::safepoint();  // The turn's thread may be waiting for this one to stop.
    stalled = std::exchange(progress, progress_.load(kAnyOrder)) == progress_.load(kAnyOrder)
                  ? stalled + nap
                  : Duration{};
    if (may_be_lost_ && stalled >= kPatience) lost_at_.store(progress, kAnyOrder);
  }
  --waiters_;
  return count_ != seen;
}

void Turns::during(FunctionRef<void(Work)> hold, Work first, Work rest) {
  bool has_begun = false;
  while (!t_has_turn && wait()) {
    ++approaching_;
    if (is_free()) {
      hold([&] {
        has_begun = try_begin();
        if (has_begun) first();
      });
    }
    --approaching_;
  }
  if (has_begun) return with_cleanup(rest, [this] { end(); });
  hold(first);
  rest();
}

void Turns::begin_for_fork() {
  while (!t_has_turn && begin()) {
    is_for_fork_ = approaching_ == 0 || thread::has_suspended_all();
    if (is_for_fork_) return;
    end();
    sleep_for(std::chrono::microseconds(50));
  }
}

void Turns::end_for_fork() {
  if (t_has_turn && std::exchange(is_for_fork_, false)) end();
}

void Turns::forget_other_threads() {
  count_ = t_has_turn ? 1 : 0;
  waiters_ = approaching_ = 0;
}

}  // namespace dgcx::gcx
