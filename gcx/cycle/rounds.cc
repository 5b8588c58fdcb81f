#include "gcx/cycle/rounds.h"

namespace dgcx::gcx {

void Rounds::begin(const Pause& pause, const Runway& runway, Duration budget) {
  constexpr Duration kForEachByte = std::chrono::nanoseconds(4);
  runway_ = runway;
  small_round_bytes_ = budget / kForEachByte;
  overrunning_bytes_.store(runway.overrunning_bytes(), std::memory_order_relaxed);
  growth_at_start_ = heap_.growth();
  progress_ = assisted_ = seen_growth_ = first_round_bytes_ = 0;
  go_on(pause);
}

void Rounds::go_on(const Pause& pause) {
  trace_.leave(pause);
  have_ended_ = are_outrun_ = false;
  count_ = 0;
  needs_all_hands_ = false;
  last_round_bytes_ = 0;
  start_round();
}

void Rounds::start_round() {
  changes_.start_harvest();
  progress_at_round_start_ = progress();
  totals_at_round_start_ = changes_.totals();
}

size_t Rounds::allocated_bytes() const {
  return std::max<ptrdiff_t>(heap_.growth() - growth_at_start_, 0);
}

size_t Rounds::take_new_growth() {
  const size_t growth = allocated_bytes();
  return less(growth, seen_growth_.exchange(growth, std::memory_order_relaxed));
}

bool Rounds::is_behind() const {
  return needs_all_hands_.load(std::memory_order_relaxed) ||
         runway_.is_behind(allocated_bytes(), progress());
}

Pace Rounds::pace() const { return {allocated_bytes(), progress(), assisted_, first_round_bytes_}; }

Rounds::Outcome Rounds::slice(Role role) {
  Marker* marker = markers_.borrow();
  if (marker == nullptr) return Outcome::kNoWork;
  heap_.begin_reading();
  Outcome outcome = Outcome::kNoWork;
  if (lock_.try_lock()) {
    if (!have_ended_) outcome = advance(*marker, role);
    have_ended_ |= outcome == Outcome::kConverged || outcome == Outcome::kLostWrites;
    lock_.unlock();
  }
  if (outcome == Outcome::kNoWork) {
    const size_t scanned = marker->mark_slice(kSliceBytes);
    progress_.fetch_add(scanned, std::memory_order_relaxed);
    if (role == Role::kAssistant) assisted_.fetch_add(scanned, std::memory_order_relaxed);
    if (scanned != 0) outcome = Outcome::kWorked;
  }
  heap_.end_reading();
  markers_.give_back(marker);
  return outcome;
}

// These two need the lock. The first finds no work while the round waits for its marking.
Rounds::Outcome Rounds::advance(Marker& marker, Role role) {
  constexpr size_t kPlentyOfWork = 4096;
  if (!changes_.is_harvested()) {
    if (role == Role::kAssistant) return Outcome::kNoWork;
    const bool is_known = changes_.harvest_some();
    last_harvest_bytes_ = changes_.unread_bytes();
    return is_known ? Outcome::kWorked : Outcome::kLostWrites;
  }
  if (markers_.backlog_size() >= kPlentyOfWork) return Outcome::kNoWork;
  const size_t roots_before = changes_.totals().standing_roots;
  if (!changes_.add_some(marker, kSliceBytes / 2))
    return markers_.is_idle() ? end_round() : Outcome::kNoWork;
  marker.hand_over();
  progress_.fetch_add(changes_.totals().standing_roots - roots_before, std::memory_order_relaxed);
  return Outcome::kWorked;
}

Rounds::Outcome Rounds::end_round() {
  size_t bytes = progress() - progress_at_round_start_;
  last_rescanned_bytes_ = changes_.totals().sum() - totals_at_round_start_.sum();
  // The same pages come up in every round, so only what they lead to can shrink.
  if (!tracking_.rearms()) bytes = less(bytes, last_rescanned_bytes_);
  const bool is_first = count_++ == 0;
  if (first_round_bytes_ == 0) first_round_bytes_ = bytes;
  const bool is_stuck = !is_first && bytes > last_round_bytes_ / 4 * 3;
  last_round_bytes_ = bytes;
  if (!is_first && bytes <= small_round_bytes_) return Outcome::kConverged;
  are_outrun_ = is_stuck && (!tracking_.rearms() || needs_all_hands_.exchange(true));
  if (are_outrun_) return Outcome::kConverged;
  start_round();
  return Outcome::kWorked;
}

}  // namespace dgcx::gcx
