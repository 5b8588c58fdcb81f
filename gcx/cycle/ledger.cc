#include "gcx/cycle/ledger.h"

#include <utility>

namespace dgcx::gcx {

size_t Ledger::note_survivors(const Quiescence& /*quiescence*/) {
  const size_t unfreed = mutators_.total_allocated_bytes() - heap_.totals().freed_bytes;
  const size_t before = std::exchange(reclaimed_bytes_, unfreed - heap_.surviving_bytes());
  return std::max<ptrdiff_t>(static_cast<ptrdiff_t>(reclaimed_bytes_ - before), 0);
}

void Ledger::note_pause(const PauseTimes& times, bool is_short) {
  DGCX_CHECK(collection_lock_.is_mine());
  timings_.total_pause += times.whole;
  timings_.longest_pause = std::max(timings_.longest_pause, times.whole);
  if (times.miss != Miss::kNone) ++timings_.missed_pauses;
  if (is_short && times.whole > timings_.longest_short_pause.whole)
    timings_.longest_short_pause = times;
}

void Ledger::note_cycle(const CycleReport& report) {
  DGCX_CHECK(collection_lock_.is_mine());
  ++timings_.collections;
  if (report.kind == CycleKind::kMinor) ++timings_.minor_collections;
  if (report.kind == CycleKind::kConcurrent) ++timings_.concurrent_collections;
  timings_.total_time += report.end - report.start;
  timings_.longest_time = std::max(timings_.longest_time, report.end - report.start);
}

Timings Ledger::timings() const {
  const Locked locked(collection_lock_);
  return timings_;
}

Usage Ledger::usage() const {
  const Locked locked(collection_lock_);
  const Quiescence quiescence(world_);
  const size_t allocated = mutators_.total_allocated_bytes();
  const Heap::Totals totals = heap_.totals();
  const auto used = static_cast<ptrdiff_t>(allocated - totals.freed_bytes - reclaimed_bytes_);
  const size_t clamped =
      std::clamp<ptrdiff_t>(used, 0, static_cast<ptrdiff_t>(totals.touched_bytes));
  return {.used = clamped,
          .free = totals.held_bytes - clamped,
          .allocated = allocated,
          .peak_heap = totals.peak_touched_bytes,
          .in_spans = heap_.spans().total_pages() * kPageSize,
          .large_blocks = heap_.spans().large_count()};
}

}  // namespace dgcx::gcx
