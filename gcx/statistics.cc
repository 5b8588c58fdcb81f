#include "gcx/statistics.h"

#include "base/message.h"
#include "gcx/mutator.h"

namespace dgcx::gcx {
namespace {

// Both are guarded by the collection lock.
constinit Timings g_timings;
size_t g_reclaimed_bytes = 0;

double in_mebibytes(size_t bytes) { return static_cast<double>(bytes) / kMiB; }

}  // namespace

Timings timings() {
  const Locked locked(g_collection_lock);
  return g_timings;
}

Usage usage() {
  const Locked locked(g_collection_lock);
  thread::close_gate();
  g_heap.lock().lock();
  const size_t allocated = total_allocated_bytes();
  const Heap::Totals totals = g_heap.totals();
  g_heap.lock().unlock();
  thread::open_gate();
  const auto used = static_cast<ptrdiff_t>(allocated - totals.freed_bytes - g_reclaimed_bytes);
  const size_t clamped =
      std::clamp<ptrdiff_t>(used, 0, static_cast<ptrdiff_t>(totals.touched_bytes));
  return {.used = clamped,
          .free = totals.held_bytes - clamped,
          .allocated = allocated,
          .peak_heap = totals.peak_touched_bytes};
}

void print_summary(const char* headline) {
  const Timings times = timings();
  const Usage bytes = usage();
  message("%s", headline);
  message("  collections: %zu, taking %.1f ms; pauses %.1f ms in all, longest %.2f ms",
          times.collections, in_milliseconds(times.total_time), in_milliseconds(times.total_pause),
          in_milliseconds(times.longest_pause));
  message("  heap: %.1f MiB allocated, peak %.1f MiB; marking threads: %u",
          in_mebibytes(bytes.allocated), in_mebibytes(bytes.peak_heap),
          g_markers.helper_count() + 1);
}

void note_survivors(const Pause& /*pause*/, size_t bytes) {
  g_reclaimed_bytes = total_allocated_bytes() - g_heap.totals().freed_bytes - bytes;
}

void note_collection(Duration time, Duration pause) {
  DGCX_CHECK(g_collection_lock.is_held());
  ++g_timings.collections;
  g_timings.total_time += time;
  g_timings.longest_time = std::max(g_timings.longest_time, time);
  g_timings.total_pause += pause;
  g_timings.longest_pause = std::max(g_timings.longest_pause, pause);
}

}  // namespace dgcx::gcx
