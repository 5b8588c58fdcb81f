#include "gcx/footprint/scavenger.h"

#include <utility>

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
  if (spare_bytes < kManyBytes || !setup_.options.scavenge) return false;
  Stage stage = stage_;
  // A thread that is about to end either sees this change or has made it fail.
  if (stage == kRunning) stage_.compare_exchange_strong(stage, kAskedAgain);
  return stage == kOff && now() >= next_attempt_.load();
}

void Scavenger::start_if_needed(size_t spare_bytes) {
  if (!is_needed_for(spare_bytes)) return;
  // A thread that is ending may need a lock of malloc's, which a suspended thread may hold.
  Stage off = kOff;
  if (thread::has_suspended_all() || !stage_.compare_exchange_strong(off, kStarting)) return;
  thread_.dismiss();  // The last one has ended by itself.
  if (setup_.allows_threads() && thread_.staff(1)) {
    stage_ = kRunning;
    return;
  }
  scavenge();
  next_attempt_ = now() + kPeriod;
  stage_ = kOff;
}

void Scavenger::serve() {
  was_quiet_ = false;
  for (;;) {
    bell_.wait_until([this] { return thread_.is_ending(); }, now() + kPeriod);
    if (thread_.is_ending()) return;
    if (Stage asked = kAskedAgain; stage_.compare_exchange_strong(asked, kRunning))
      was_quiet_ = false;
    if (Stage running = kRunning; !scavenge() && stage_.compare_exchange_strong(running, kOff))
      return;
  }
}

bool Scavenger::scavenge() {
  const size_t pace = (taken_pages() - taken_pages_) * kPageSize;
  const size_t until_collection = std::max<ptrdiff_t>(pacer_.allowance() - heap_.growth(), 0);
  Duration stint_end = now() + kStint;
  discarder_.discard_idle(std::min(until_collection, pace * kPeriodsAhead), [&] {
    if (now() >= stint_end) {
      sleep_for(kGap);
      stint_end = now() + kStint;
    }
    return !thread_.is_ending();
  });
  discarder_.mark_idle();
  taken_pages_ = taken_pages();
  // What is spare after two quiet periods is what the system will not take.
  const bool is_done = std::exchange(was_quiet_, pace == 0) && pace == 0;
  heap_.lock().lock();
  const size_t spare_bytes = heap_.supply().spare_bytes();
  const size_t heap_bytes = heap_.totals().touched_bytes;
  heap_.lock().unlock();
  setup_.listener->after_scavenging(heap_bytes);
  return spare_bytes >= kManyBytes / 2 && !is_done;
}

size_t Scavenger::taken_pages() const {
  const Locked locked(heap_.lock());
  return heap_.supply().pages().taken_pages();
}

void Scavenger::dismiss() {
  while (stage_.exchange(kStarting) == kStarting) sleep_for(kGap);
  thread_.dismiss();
  stage_ = kOff;
}

void Scavenger::forget() {
  thread_.forget();
  stage_ = kOff;
}

}  // namespace dgcx::gcx
