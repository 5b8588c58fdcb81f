#include "gcx/dirty/fork_tracker.h"

#include "gcx/heap/address_space.h"

namespace dgcx::gcx {

const char* ForkTracker::open(uintptr_t heap_base) {
  to_mend_ = {};
  // Above the heap and its tables, so that the twin drops those first.
  return twin_.open(heap_base + 2 * kMaxCapacity);
}

bool ForkTracker::arm(std::span<const Range> parts, size_t room) {
  const Duration start = now();
  bool is_armed = false;
  keeper_.run([&] {
    room_ = room;
    to_mend_ = {};
    is_armed = twin_.begin(parts);
  });
  arming_time_ = now() - start;
  return is_armed;
}

bool ForkTracker::take_written(Range /*heap*/, std::span<const Range> parts, RangeVisitor visit) {
  keeper_.run([&] { twin_.find_written(parts, visit); });
  return true;
}

bool ForkTracker::take_written_outside(Range pages, RangeVisitor visit) {
  return take_written({}, {&pages, 1}, visit);
}

void ForkTracker::relax(Range heap) {
  keeper_.run([&] {
    room_ = 0;
    if (twin_.is_alive()) to_mend_ = heap;
  });
}

void ForkTracker::tend() {
  watch_copies();
  while (to_mend_.size() != 0 && keeper_.rest(std::chrono::microseconds(50)))
    mend_first_chunk(to_mend_);
}

// Sleeps for as long as several threads would take to fill the room that is left.
void ForkTracker::watch_copies() {
  constexpr size_t kBytesPerNanosecond = 4;
  constexpr Duration kShortestRest = std::chrono::milliseconds(1);
  while (twin_.is_alive()) {
    const size_t left = less(room_, twin_.copied_bytes());
    if (left == 0) return twin_.end();
    if (!keeper_.rest(std::max(Duration(left / kBytesPerNanosecond), kShortestRest))) return;
  }
}

void ForkTracker::forget() {
  KeptTracker::forget();
  twin_.forget();
}

}  // namespace dgcx::gcx
