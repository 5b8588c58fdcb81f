#include "gcx/cycle/trace.h"

#include <utility>

#include "gcx/check/invariants.h"
#include "gcx/mark/rescan.h"

namespace dgcx::gcx {

void Trace::begin(const Pause& /*pause*/, CycleKind kind) {
  DGCX_CHECK(heap_.supply().is_swept());
  const Colour last = heap_.supply().live_colour();
  target_ = {.spans = &heap_.spans(),
             .live = kind == CycleKind::kMinor ? last : opposite(last),
             .extra_reference = setup_.host->extra_reference(),
             .is_concurrent = true};
  heap_.backing().keep_mapped_for(Backing::Reader::kTrace, true);
  report_ = {};
  report_.kind = kind;
  earlier_root_bytes_ = 0;
  if (kind != CycleKind::kMinor) heap_.forget_marked_bytes(target_.live);
  markers_.begin(target_, false);
  if (setup_.options.verify && kind == CycleKind::kConcurrent) {
    colour_every_block(last);  // So that the verifier can tell which blocks are newer than this.
    mutators_.colour_reserved(Colour::kYoung);
  }
}

void Trace::add_roots(const Pause& pause) {
  const bool is_at_shutdown = report_.kind == CycleKind::kFinalizeOnly;
  const bool reads_every_word = report_.kind == CycleKind::kFull || is_at_shutdown;
  if (setup_.options.verify)
    verifier_.begin(target_, reads_every_word ? nullptr : &tracking_.shadow());
  // Rule "windows". Coloured before any root is marked, the reserved blocks are never scanned. One
  // that is handed out during a concurrent mark is then written, and so rescanned.
  mutators_.colour_reserved(target_.live);

  earlier_root_bytes_ += std::exchange(report_.root_bytes, 0);
  roots_.for_each(pause, is_at_shutdown ? RootSet::Threads::kLeftOut : RootSet::Threads::kIncluded,
                  [this](const Root& root) { add_root(root); });
}

void Trace::add_root(const Root& root) {
  Marker& marker = markers_.lead();
  std::span<const uintptr_t> words = root.words;
  if (setup_.options.verify) {
    // The markers may have yet to read the copies that are about to move.
    if (!verifier_.has_room_for(root)) marker.settle_roots();
    words = verifier_.copy(root);
  }
  if (root.is_copy) return marker.add_root(pointer_to(words.front()));
  marker.add_root_range(words);
  report_.root_bytes += words.size_bytes();
}

size_t Trace::add_written(const Pause& /*pause*/) {
  const size_t written = add_written(markers_.lead());
  // No write shows that a block has become worth scanning.
  SpanTable& spans = heap_.supply().spans();
  Rescan rescan(spans.map(), target_.live, markers_.lead());
  spans.for_each_span(spans.retagged(), [&](PageIndex span) {
    const uintptr_t start = address_of(spans.map().start_of(span));
    rescan.add_marked_in({start, start + spans[span].bytes()});
    // In the other pool, which is not tracked, no later write will show either.
    if (spans[span].pool == Pool::kScanned) spans.retagged().clear(span);
  });
  return report_.rescanned_bytes = written + rescan.finish();
}

size_t Trace::add_written(Marker& marker) {
  Rescan rescan(heap_.spans().map(), target_.live, marker);
  for (const Range& range : tracking_.written()) rescan.add_marked_in(range);
  const size_t bytes = rescan.finish();
  report_.written_bytes += bytes;
  return bytes;
}

bool Trace::mark(const Pause& /*pause*/, size_t budget) {
  DGCX_CHECK(target_.is_concurrent);
  markers_.lead().mark_slice(budget);
  return markers_.is_idle();
}

void Trace::commit(const Pause& /*pause*/, bool in_parallel) {
  target_.is_concurrent = false;
  in_parallel_ = in_parallel;
  markers_.begin(target_, in_parallel);
}

CycleReport Trace::finish(const Pause& /*pause*/) {
  DGCX_CHECK(!target_.is_concurrent);
  const MarkTotals totals = markers_.drain();
  heap_.backing().keep_mapped_for(Backing::Reader::kTrace, false);
  heap_.release_headroom();
  if (setup_.options.verify) {
    check_invariants(heap_.supply(), mutators_);
    verifier_.check_marks();
  }
  heap_.add_marked_bytes(totals.marked_bytes);
  // The schedule wants what one pass over the heap costs, without what had to be done again.
  const size_t repeated_bytes =
      earlier_root_bytes_ + (report_.kind == CycleKind::kConcurrent ? report_.written_bytes : 0);
  report_.interval = now() - last_finish_;
  last_finish_ += report_.interval;
  report_.measured = {heap_.marked_bytes(), less(totals.scanned_bytes, repeated_bytes),
                      mutators_.count_busy(report_.interval)};
  report_.growth = heap_.grown_bytes();
  return report_;
}

size_t Trace::keep_for_finalizers(const Pause& /*pause*/, bool may_queue) {
  target_.dooms = may_queue && Finalizers::can_run();
  markers_.begin(target_, in_parallel_);
  Marker& marker = markers_.lead();
  size_t bytes = 0;
  if (target_.dooms) {
    // Marking from one dead block may reach another, so all are queued before any is scanned.
    bytes = finalizers_.queue_dead_blocks(judged_spans(), target_.live);
    Rescan rescan(heap_.spans().map(), target_.live, marker);
    finalizers_.for_each_queued([&](const Block& block) { rescan.add_block(block); });
    rescan.finish();
  } else {
    SpanTable& spans = heap_.supply().spans();
    spans.for_each_slot(spans.finalizable(), [&](const Slot& slot) {
      if (State::load(slot.state).has(kFinalize)) marker.add_root(slot.base);
    });
  }
  bytes += markers_.drain().marked_bytes;
  heap_.add_doomed_bytes(bytes);
  if (setup_.options.verify) {
    finalizers_.for_each_queued([&](const Block& block) {
      const uintptr_t word = address_of(block.base);
      verifier_.copy({Root::Kind::kFinalizing, {&word, 1}, true});
    });
    verifier_.check_marks();
  }
  return bytes;
}

void Trace::abandon(const Pause& /*pause*/) {
  markers_.drop_work();
  colour_every_block(heap_.supply().live_colour());
}

const Bitmap& Trace::judged_spans() const {
  const SpanTable& spans = heap_.spans();
  return report_.kind == CycleKind::kMinor ? spans.nursery().spans() : spans.starts();
}

void Trace::colour_every_block(Colour colour) {
  const SpanTable& spans = heap_.spans();
  spans.for_each_span(spans.starts(), [&](PageIndex span) {
    for (uint8_t& bits : spans.states(span)) {
      const State state(bits);
      bits = state.is_allocated() ? state.with_colour(colour).bits() : bits;
    }
  });
}

}  // namespace dgcx::gcx
