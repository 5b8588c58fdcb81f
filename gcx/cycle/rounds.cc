#include "gcx/cycle/rounds.h"

namespace dgcx::gcx {

void Rounds::begin(const Pause& pause, const Runway& runway) {
  runway_ = runway;
  overrunning_bytes_.store(runway.overrunning_bytes(), std::memory_order_relaxed);
  growth_at_start_ = heap_.growth();
  progress_ = 0;
  go_on(pause);
}

void Rounds::go_on(const Pause& /*pause*/) {
  markers_.lead().hand_over();
  have_ended_ = false;
  count_ = 0;
  needs_all_hands_ = false;
  last_round_bytes_ = 0;
  start_round();
}

void Rounds::start_round() {
  next_chunk_ = 0;
  progress_at_round_start_ = progress();
}

bool Rounds::is_behind() const {
  return needs_all_hands_.load(std::memory_order_relaxed) ||
         runway_.is_behind(std::max<ptrdiff_t>(heap_.growth() - growth_at_start_, 0), progress());
}

Rounds::Outcome Rounds::slice() {
  Marker* marker = markers_.borrow();
  if (marker == nullptr) return Outcome::kNoWork;
  heap_.begin_reading();
  Outcome outcome = Outcome::kNoWork;
  if (lock_.try_lock()) {
    if (!have_ended_) outcome = advance(*marker);
    have_ended_ |= outcome == Outcome::kConverged || outcome == Outcome::kLostWrites;
    lock_.unlock();
  }
  if (outcome == Outcome::kNoWork) {
    const size_t scanned = marker->mark_slice(kSliceBytes);
    progress_.fetch_add(scanned, std::memory_order_relaxed);
    if (scanned != 0) outcome = Outcome::kWorked;
  }
  heap_.end_reading();
  markers_.give_back(marker);
  return outcome;
}

// These three need the lock. The first finds no work while the round waits for its marking.
Rounds::Outcome Rounds::advance(Marker& marker) {
  if (tracking_.answers_beside_program() && next_chunk_ * kChunkPages < heap_.spans().page_count())
    return harvest_some(marker);
  return markers_.is_idle() ? end_round() : Outcome::kNoWork;
}

Rounds::Outcome Rounds::harvest_some(Marker& marker) {
  constexpr size_t kChunksPerSlice = 8;
  if (!tracking_.harvest_chunks(next_chunk_, next_chunk_ + kChunksPerSlice))
    return Outcome::kLostWrites;
  trace_.add_written(marker);
  marker.hand_over();
  tracking_.update_shadow();
  next_chunk_ += kChunksPerSlice;
  return Outcome::kWorked;
}

Rounds::Outcome Rounds::end_round() {
  constexpr size_t kSmallEnough = kMiB;
  const size_t bytes = progress() - progress_at_round_start_;
  const bool is_first = count_++ == 0;
  const bool is_stuck = !is_first && bytes > last_round_bytes_ / 4 * 3;
  last_round_bytes_ = bytes;
  if ((!is_first && bytes <= kSmallEnough) || (is_stuck && needs_all_hands_.exchange(true)))
    return Outcome::kConverged;
  start_round();
  return Outcome::kWorked;
}

}  // namespace dgcx::gcx
