#include "gcx/cycle.h"

#include <utility>

#include "base/message.h"
#include "gcx/check/checks.h"
#include "gcx/check/invariants.h"
#include "gcx/check/poison.h"
#include "gcx/mutator.h"

namespace dgcx::gcx {
namespace {

constinit Verifier g_verifier;

RootSink root_sink() { return {g_markers.lead(), g_checks.verify ? &g_verifier : nullptr}; }

void verify_mark() {
  check_invariants(g_heap.supply());
  g_verifier.check_marks();
}

// What the newly queued blocks refer to was marked after verify_mark().
void verify_finalizers_referents() {
  RootSink sink = root_sink();
  g_finalizers.queue().scan(sink);
  g_markers.drain();
  g_verifier.check_marks();
}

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
  const MarkTarget target{&g_heap.spans(), live_, g_host->extra_reference()};
  g_markers.begin(target, in_parallel);
  if (g_checks.verify) g_verifier.begin(target);
  // Rule "runs". Coloured before any root is marked, the reserved blocks are never scanned.
  for_each_mutator([&](const thread::Record& /*record*/, const Mutator& mutator) {
    mutator.cache.colour_reserved(g_heap.spans(), live_);
  });

  RootSink sink = root_sink();
  g_roots.scan(sink);
  g_finalizers.scan(*g_host, sink);
  const auto ranges_of = [&](const char* kind) {
    return [&sink, kind](uintptr_t begin, uintptr_t end) { sink.add_range(kind, begin, end); };
  };
  const auto settle = [&] { drain(); };
  g_host->scan_static_roots(ranges_of("static data"), settle);
  if (kind_ == CycleKind::kFinalizeOnly) return;
  g_host->scan_roots(stack_top, ranges_of("a thread's stack, registers or TLS"), settle);
  // Rule "whose list". A thread that is attaching allocates before the host can see its stack.
  for_each_mutator([&](const thread::Record& record, const Mutator& mutator) {
    if (g_host->scans(record)) return;
    mutator.cache.for_each_latest_block(
        [&](const std::byte* block) { sink.add_pointer("an attaching thread's blocks", block); });
  });
}

void Cycle::drain() { totals_.add(g_markers.drain()); }

CycleResult Cycle::finish(const Pause& /*pause*/) {
  if (g_checks.verify) verify_mark();
  CycleResult result{{totals_.marked_bytes, totals_.scanned_bytes, count_allocating_threads()}};
  const auto is_live = [&](const void* block) { return g_heap.spans().colour_of(block) == live_; };
  g_weak_references.clear_dead(is_live);
  result.kept_for_finalizers =
      g_finalizers.queue().queue_dead_blocks(g_heap.supply().spans(), live_, g_markers.lead());
  result.kept_for_finalizers += g_markers.drain().marked_bytes;
  if (g_checks.verify) verify_finalizers_referents();
  if (kind_ == CycleKind::kFinalizeOnly) keep_everything();

  g_host->forget_dead_blocks(is_live);
  if (g_checks.poison) poison_dead_blocks(g_heap.spans(), live_);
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
