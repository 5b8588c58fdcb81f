#include "gcx/cycle/statistics.h"

#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/message.h"
#include "base/options.h"
#include "gcx/mutator/mutator.h"
#include "thread/region.h"

namespace dgcx::gcx {
namespace {

// Both are guarded by the collection lock.
constinit Timings g_timings;
size_t g_reclaimed_bytes = 0;

double in_mebibytes(size_t bytes) { return static_cast<double>(bytes) / kMiB; }

void print_mode(const Timings& times) {
  if (const char* refusal = g_tracking.refusal()) {
    message("  mode: stw, not %s; write tracking: refused, since %s", name_of(chosen_mode()),
            refusal);
  } else {
    message("  mode: %s; write tracking: %s", name_of(chosen_mode()),
            g_tracking.is_on() ? "on" : "off");
  }
  const PauseTimes& pause = times.longest_short_pause;
  if (pause.whole.count() == 0) return;
  message(
      "  %zu minor and %zu concurrent cycles; their longest pause %.2f ms: "
      "stopping %.2f, finding writes %.2f, marking %.2f",
      times.minor_collections, times.concurrent_collections, in_milliseconds(pause.whole),
      in_milliseconds(pause.stopping), in_milliseconds(pause.harvesting),
      in_milliseconds(pause.whole - pause.stopping - pause.harvesting));
}

}  // namespace

Timings timings() {
  const CollectionLocked locked;
  return g_timings;
}

Usage usage() {
  g_finalizers.await();
  const CollectionLocked locked;
  const Quiescence quiescence;
  const size_t allocated = total_allocated_bytes();
  const Heap::Totals totals = g_heap.totals();
  const auto used = static_cast<ptrdiff_t>(allocated - totals.freed_bytes - g_reclaimed_bytes);
  const size_t clamped =
      std::clamp<ptrdiff_t>(used, 0, static_cast<ptrdiff_t>(totals.touched_bytes));
  return {.used = clamped,
          .free = totals.held_bytes - clamped,
          .allocated = allocated,
          .peak_heap = totals.peak_touched_bytes,
          .in_spans = g_heap.spans().total_pages() * kPageSize,
          .large_blocks = g_heap.spans().large_count()};
}

void print_summary(Host& host) {
  const Timings times = timings();
  const Usage bytes = usage();
  message("%s (process %d) ran on dgcx, %s", program_invocation_short_name, getpid(),
          host.description());
  message("  threads stopped by: %s; blocking regions: %s", host.stopper(),
          thread::regions_are_enabled() ? "on" : "off");
  message("  collections: %zu, taking %.1f ms; pauses %.1f ms in all, longest %.2f ms",
          times.collections, in_milliseconds(times.total_time), in_milliseconds(times.total_pause),
          in_milliseconds(times.longest_pause));
  if (g_host != nullptr) print_mode(times);  // A program that never allocates has none.
  message("  heap: %.1f MiB allocated, peak %.1f MiB", in_mebibytes(bytes.allocated),
          in_mebibytes(bytes.peak_heap));
  if (const size_t limit = g_limits.memory(); limit != SIZE_MAX)
    message("  soft limit: %.1f MiB resident", in_mebibytes(limit));
  message("  marking threads: %u; mark stack overflow, peak %.1f MiB",
          g_markers.helpers().size() + 1, in_mebibytes(g_markers.peak_overflow_bytes()));
}

size_t note_survivors(const Pause& /*pause*/, size_t bytes) {
  const size_t before = std::exchange(
      g_reclaimed_bytes, total_allocated_bytes() - g_heap.totals().freed_bytes - bytes);
  return std::max<ptrdiff_t>(static_cast<ptrdiff_t>(g_reclaimed_bytes - before), 0);
}

void note_pause(const PauseTimes& times) {
  DGCX_CHECK(g_collection_lock.is_mine());
  g_timings.total_pause += times.whole;
  g_timings.longest_pause = std::max(g_timings.longest_pause, times.whole);
  if (!times.marks_everything && times.whole > g_timings.longest_short_pause.whole)
    g_timings.longest_short_pause = times;
}

void note_collection(const CycleReport& report) {
  DGCX_CHECK(g_collection_lock.is_mine());
  ++g_timings.collections;
  if (report.kind == CycleKind::kMinor) ++g_timings.minor_collections;
  if (report.kind == CycleKind::kConcurrent) ++g_timings.concurrent_collections;
  g_timings.total_time += report.end - report.start;
  g_timings.longest_time = std::max(g_timings.longest_time, report.end - report.start);
}

}  // namespace dgcx::gcx
