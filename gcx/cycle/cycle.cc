#include "gcx/cycle/cycle.h"

#include <utility>

#include "base/message.h"
#include "gcx/check/checks.h"
#include "gcx/check/invariants.h"
#include "gcx/check/poison.h"
#include "gcx/mark/rescan.h"
#include "gcx/mutator/mutator.h"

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
  FinalizerQueue::scan(g_heap.supply().spans(), sink);
  g_markers.drain();
  g_verifier.check_marks();
}

unsigned count_allocating_threads() {
  constexpr size_t kSignificantBytes = 128 * kKiB;
  unsigned count = 0;
  for_each_mutator([&](const thread::Member& /*member*/, Mutator& mutator) {
    const size_t bytes = mutator.cache.allocated_bytes();
    if (bytes - std::exchange(mutator.bytes_at_last_collection, bytes) >= kSignificantBytes)
      ++count;
  });
  return count;
}

void colour_every_block(Colour colour) {
  const SpanTable& spans = g_heap.spans();
  spans.for_each_span(spans.starts(), [&](PageIndex span) {
    for (uint8_t& bits : spans.states(span)) {
      const State state(bits);
      bits = state.is_allocated() ? state.with_colour(colour).bits() : bits;
    }
  });
}

void colour_reserved_blocks(Colour colour) {
  for_each_mutator([&](const thread::Member& /*member*/, const Mutator& mutator) {
    mutator.cache.colour_reserved(g_heap.spans(), colour);
  });
}

}  // namespace

void Cycle::begin(const Pause& /*pause*/, CycleKind kind) {
  DGCX_CHECK(g_heap.supply().is_swept());
  const Colour last = g_heap.supply().live_colour();
  kind_ = kind;
  target_ = {.spans = &g_heap.spans(),
             .live = kind == CycleKind::kMinor ? last : opposite(last),
             .extra_reference = g_host->extra_reference(),
             .is_concurrent = true};
  root_bytes_ = rescanned_bytes_ = written_bytes_ = earlier_root_bytes_ = 0;
  if (kind != CycleKind::kMinor) g_heap.forget_marked_bytes(target_.live);
  g_markers.begin(target_, false);
  if (g_checks.verify && kind == CycleKind::kConcurrent) {
    colour_every_block(last);  // So that the verifier can tell which blocks are newer than this.
    colour_reserved_blocks(Colour::kYoung);
  }
}

void Cycle::commit(const Pause& /*pause*/, bool in_parallel) {
  target_.is_concurrent = false;
  in_parallel_ = in_parallel;
  g_markers.begin(target_, in_parallel);
}

void Cycle::add_roots(const Pause& /*pause*/, uintptr_t stack_top) {
  const bool reads_every_word = kind_ == CycleKind::kFull || kind_ == CycleKind::kFinalizeOnly;
  if (g_checks.verify) g_verifier.begin(target_, reads_every_word ? nullptr : &g_tracking.shadow());
  // Rule "windows". Coloured before any root is marked, the reserved blocks are never scanned. One
  // that is handed out during a concurrent mark is then written, and so rescanned.
  colour_reserved_blocks(target_.live);

  RootSink sink = root_sink();
  g_roots.scan(sink);
  g_finalizers.scan(*g_host, sink);
  const auto ranges_of = [&](const char* kind) {
    return [&sink, kind](uintptr_t begin, uintptr_t end) { sink.add_range(kind, begin, end); };
  };
  g_host->scan_static_roots(ranges_of("static data"));
  if (kind_ != CycleKind::kFinalizeOnly) {
    g_host->scan_roots(stack_top, ranges_of("a thread's stack, registers or TLS"));
    // Rule "whose list". A thread that is attaching allocates before the host can see its stack.
    for_each_mutator([&](const thread::Member& member, const Mutator& mutator) {
      if (g_host->scans(member)) return;
      mutator.cache.for_each_latest_block(
          [&](const std::byte* block) { sink.add_pointer("an attaching thread's blocks", block); });
    });
  }
  earlier_root_bytes_ += std::exchange(root_bytes_, sink.bytes());
}

size_t Cycle::add_written(const Pause& /*pause*/) {
  rescanned_bytes_ = add_written(g_markers.lead()) +
                     rescan_retagged(g_heap.supply().spans(), target_.live, g_markers.lead());
  return rescanned_bytes_;
}

size_t Cycle::add_written(Marker& marker) {
  const size_t bytes = rescan(g_heap.spans(), g_tracking.written(), target_.live, marker);
  written_bytes_ += bytes;
  return bytes;
}

CycleResult Cycle::finish(const Pause& /*pause*/) {
  DGCX_CHECK(!target_.is_concurrent);
  const MarkTotals totals = g_markers.drain();
  g_heap.release_headroom();
  if (g_checks.verify) verify_mark();
  const auto is_live = [&](const void* block) {
    return g_heap.spans().colour_of(block) == target_.live;
  };
  g_weak_references.clear_dead(is_live);
  g_heap.add_marked_bytes(totals.marked_bytes);
  const size_t repeated_bytes =
      earlier_root_bytes_ + (kind_ == CycleKind::kConcurrent ? written_bytes_ : 0);
  const CycleResult result{
      {.kind = kind_,
       .measured = {g_heap.marked_bytes(),
                    totals.scanned_bytes - std::min(totals.scanned_bytes, repeated_bytes),
                    count_allocating_threads()},
       .growth = static_cast<size_t>(std::max<ptrdiff_t>(g_heap.growth(), 0)),
       .root_bytes = root_bytes_,
       .rescanned_bytes = rescanned_bytes_,
       .written_bytes = written_bytes_},
      keep_for_finalizers()};
  g_heap.add_doomed_bytes(result.kept_for_finalizers);
  if (kind_ == CycleKind::kFinalizeOnly) colour_every_block(target_.live);

  g_host->forget_dead_blocks(is_live);
  if (g_checks.poison) poison_dead_blocks(g_heap.spans(), spans_to_sweep(), target_.live);
  g_heap.release_quarantine();
  start_sweep();
  return result;
}

void Cycle::abandon(const Pause& /*pause*/) {
  g_markers.drop_work();
  colour_every_block(g_heap.supply().live_colour());
}

// Returns the size of the dead finalizable blocks and of what only they keep.
size_t Cycle::keep_for_finalizers() {
  target_.dooms = finalizes_ && Finalizers::can_run();
  g_markers.begin(target_, in_parallel_);
  Marker& marker = g_markers.lead();
  size_t queued = 0;
  if (target_.dooms) {
    queued = g_finalizers.queue_dead_blocks(spans_to_sweep(), target_.live, marker);
  } else {
    SpanTable& spans = g_heap.supply().spans();
    spans.for_each_slot(spans.finalizable(), [&](const Slot& slot) {
      if (State::load(slot.state).has(kFinalize)) marker.add_root(slot.base);
    });
  }
  const size_t referents = g_markers.drain().marked_bytes;
  if (g_checks.verify) verify_finalizers_referents();
  return queued + referents;
}

const Bitmap& Cycle::spans_to_sweep() const {
  return kind_ == CycleKind::kMinor ? g_heap.spans().nursery().spans() : g_heap.spans().starts();
}

void Cycle::start_sweep() const {
  const size_t in_use = g_heap.marked_bytes() + std::max<ptrdiff_t>(g_heap.growth(), 0);
  const bool is_compact = g_heap.spans().total_pages() * kPageSize < in_use + in_use / 4;
  g_heap.start_sweep(target_.live, kind_ != CycleKind::kMinor ? Sweep::kAll
                                   : is_compact               ? Sweep::kNurseryWithRoomToSpare
                                                              : Sweep::kNursery);
  for_each_mutator([](const thread::Member& /*member*/, Mutator& mutator) {
    mutator.cache.sweep_owned_spans(g_heap.supply());
    mutator.cache.colour_reserved(g_heap.spans(), Colour::kYoung);
  });
  g_heap.supply().spans().nursery().note_kept_spans();
}

}  // namespace dgcx::gcx
