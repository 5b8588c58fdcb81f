#include "gcx/cycle.h"

#include <utility>

#include "base/message.h"
#include "gcx/mutator.h"

namespace dgcx::gcx {
namespace {

unsigned count_allocating_threads() {
  constexpr size_t kSignificantBytes = 128 * kKiB;
  unsigned count = 0;
  for_each_mutator([&](const thread::Record& /*record*/, Mutator& mutator) {
    const size_t bytes = mutator.cache.allocated_bytes();
    if (bytes - std::exchange(mutator.bytes_at_last_collection, bytes) >= kSignificantBytes)
      ++count;
  });
  return count;
}

}  // namespace

void Cycle::begin(const Pause& /*pause*/, uintptr_t stack_top, bool in_parallel) {
  DGCX_CHECK(g_heap.supply().is_swept());
  live_ = opposite(g_heap.supply().live_colour());
  g_markers.begin({&g_heap.spans(), live_, g_host->extra_reference()}, in_parallel);
  // Rule "runs". Coloured before any root is marked, the reserved blocks are never scanned.
  for_each_mutator([&](const thread::Record& /*record*/, const Mutator& mutator) {
    mutator.cache.colour_reserved(g_heap.spans(), live_);
  });

  Marker& marker = g_markers.lead();
  g_roots.scan(marker);
  g_finalizers.scan(marker);
  const auto visit = [&](uintptr_t begin, uintptr_t end) { marker.add_root_range(begin, end); };
  const auto settle = [&] { drain(); };
  g_host->scan_static_roots(visit, settle);
  if (kind_ == CycleKind::kFinalizeOnly) return;
  g_host->scan_roots(stack_top, visit, settle);
  // Rule "whose list". A thread that is attaching allocates before the host can see its stack.
  for_each_mutator([&](const thread::Record& record, const Mutator& mutator) {
    if (g_host->scans(record)) return;
    mutator.cache.for_each_latest_block([&](const std::byte* block) { marker.add_root(block); });
  });
}

void Cycle::drain() { totals_.add(g_markers.drain()); }

CycleResult Cycle::finish(const Pause& /*pause*/) {
  CycleResult result{{totals_.marked_bytes, totals_.scanned_bytes, count_allocating_threads()}};
  const auto is_live = [&](const void* block) { return g_heap.spans().colour_of(block) == live_; };
  g_weak_references.clear_dead(is_live);
  result.kept_for_finalizers =
      g_finalizers.queue().queue_dead_blocks(g_heap.supply().spans(), live_, g_markers.lead());
  result.kept_for_finalizers += g_markers.drain().marked_bytes;
  if (kind_ == CycleKind::kFinalizeOnly) keep_everything();

  g_host->forget_dead_blocks(is_live);
  g_heap.release_quarantine();
  start_sweep();
  return result;
}

void Cycle::keep_everything() const {
  const SpanTable& spans = g_heap.spans();
  spans.for_each_span(spans.starts(), [&](PageIndex span) {
    for (uint8_t& bits : spans.states(span)) {
      const State state(bits);
      bits = state.is_allocated() ? state.with_colour(live_).bits() : bits;
    }
  });
}

void Cycle::start_sweep() const {
  g_heap.start_sweep(live_);
  for_each_mutator([](const thread::Record& /*record*/, const Mutator& mutator) {
    mutator.cache.sweep_owned_spans(g_heap.supply());
    mutator.cache.colour_reserved(g_heap.spans(), Colour::kYoung);
  });
}

}  // namespace dgcx::gcx
