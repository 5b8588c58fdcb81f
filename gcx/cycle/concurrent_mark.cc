#include "gcx/cycle/concurrent_mark.h"

#include "gcx/cycle/cycle.h"

namespace dgcx::gcx {
namespace {

// Each is about a tenth of a millisecond, which is how long a pause may have to wait for a slice.
constexpr size_t kSliceBytes = 128 * kKiB;
constexpr size_t kChunksPerSlice = 8;
constexpr Duration kNap = std::chrono::microseconds(50);

}  // namespace

void ConcurrentMark::begin(const Pause& /*pause*/, const Runway& runway) {
  runway_ = runway;
  growth_at_start_ = g_heap.growth();
  retreats_ = 0;
  progress_ = 0;
  start_rounds();
}

void ConcurrentMark::retreat(const Pause& /*pause*/) {
  ++retreats_;
  start_rounds();
}

void ConcurrentMark::end(const Pause& /*pause*/, Phase phase) { phase_ = phase; }

void ConcurrentMark::start_rounds() {
  g_markers.lead().hand_over();
  rounds_ = 0;
  needs_all_hands_ = false;
  last_round_bytes_ = 0;
  start_round();
  phase_ = Phase::kMarking;
}

void ConcurrentMark::start_round() {
  next_chunk_ = 0;
  progress_at_round_start_ = progress_;
}

void ConcurrentMark::assist(size_t bytes) {
  // Marking must outrun allocation about four to one, and a span holds about 32 KiB.
  size_t slices = 1 + bytes / (kSliceBytes / 4);
  // Others may hold all the work, as on a long list. Waiting for them is as good as helping, but
  // the program may have suspended them.
  int naps = 20;
  if (bell_.has_sleepers()) wake_threads();
  while (slices != 0 && naps != 0) {
    const size_t seen = progress_.load(std::memory_order_relaxed);
    {
      const thread::InsideGate inside(*thread::current());
      if (phase() != Phase::kMarking || !is_behind()) return;
      if (slice()) {
        --slices;
        continue;
      }
    }
    sleep_for(kNap);
    progress_.load(std::memory_order_relaxed) != seen ? --slices : --naps;
  }
}

bool ConcurrentMark::step() {
  const thread::InsideGate inside(*thread::current());
  return phase() == Phase::kMarking && slice();
}

bool ConcurrentMark::is_behind() const {
  return needs_all_hands_.load(std::memory_order_relaxed) ||
         runway_.is_behind(std::max<ptrdiff_t>(g_heap.growth() - growth_at_start_, 0),
                           progress_.load(std::memory_order_relaxed));
}

// Inside the gate.
bool ConcurrentMark::slice() {
  Marker* marker = g_markers.borrow();
  if (marker == nullptr) return false;
  g_heap.begin_reading();
  bool worked = false;
  if (round_lock_.try_lock()) {
    worked = phase() == Phase::kMarking && advance_round(*marker);
    round_lock_.unlock();
  }
  if (!worked) {
    const size_t scanned = marker->mark_slice(kSliceBytes);
    progress_.fetch_add(scanned, std::memory_order_relaxed);
    worked = scanned != 0;
  }
  g_heap.end_reading();
  g_markers.give_back(marker);
  return worked;
}

// Needs the round lock. False if the round is waiting for its marking.
bool ConcurrentMark::advance_round(Marker& marker) {
  constexpr size_t kSmallEnough = kMiB;
  if (next_chunk_ * kChunkPages < g_heap.spans().page_count()) {
    if (g_tracking.harvest_chunks(next_chunk_, next_chunk_ + kChunksPerSlice)) {
      g_cycle.add_written(marker);
      marker.hand_over();
      g_tracking.update_shadow();
      next_chunk_ += kChunksPerSlice;
    } else {
      phase_ = Phase::kVoid;
    }
    return true;
  }
  if (!g_markers.is_idle()) return false;
  const size_t bytes = progress_ - progress_at_round_start_;
  const bool is_first = rounds_++ == 0;
  const bool is_stuck = !is_first && bytes > last_round_bytes_ / 4 * 3;
  if ((!is_first && bytes <= kSmallEnough) || (is_stuck && needs_all_hands_.exchange(true))) {
    phase_ = Phase::kReady;
  } else {
    start_round();
  }
  last_round_bytes_ = bytes;
  return true;
}

void ConcurrentMark::serve() {
  if (thread::enroll() == nullptr) return;
  for (;;) {
    bell_.wait_until([this] {
      return threads_.is_ending() || (phase() == Phase::kMarking && g_pacer.is_enabled());
    });
    if (threads_.is_ending()) return;
    if (!step()) sleep_for(kNap);
  }
}

void ConcurrentMark::forget() {
  round_lock_.reset();
  threads_.forget();
  if (phase() != Phase::kOff) phase_ = Phase::kVoid;
}

}  // namespace dgcx::gcx
