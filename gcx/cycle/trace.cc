#include "gcx/cycle/trace.h"

#include <utility>

#include "gcx/check/invariants.h"
#include "gcx/mark/rescan.h"

namespace dgcx::gcx {

void Trace::begin(const Pause& pause, CycleKind kind) {
  DGCX_CHECK(heap_.supply().is_swept());
  const Colour last = heap_.supply().live_colour();
  target_ = {.spans = &heap_.spans(),
             .live = kind == CycleKind::kMinor ? last : opposite(last),
             .extra_reference = setup_.host->extra_reference(),
             .layouts = heap_.layouts()};
  heap_.forget_reopened_interiors();
  heap_.backing().keep_mapped_for(Backing::Reader::kTrace, true);
  report_ = {};
  report_.kind = kind;
  all_root_bytes_ = 0;
  if (kind != CycleKind::kMinor) heap_.forget_marked_bytes(target_.live);
  changes_.begin(pause, kind, target_.live);
  if (setup_.options.verify && kind == CycleKind::kConcurrent) {
    colour_every_block(last);  // So that the verifier can tell which blocks are newer than this.
    mutators_.colour_reserved(Colour::kYoung);
  }
}

bool Trace::reads_every_word() const {
  return report_.kind == CycleKind::kFull || report_.kind == CycleKind::kFinalizeOnly;
}

void Trace::enter(const Pause& /*pause*/, bool in_parallel) {
  if (std::exchange(target_.is_concurrent, false))
    heap_.add_marked_bytes(-marked_reserved_bytes());  // See leave().
  in_parallel_ = in_parallel;
  markers_.begin(target_, in_parallel, Duration{});
  if (setup_.options.verify)
    verifier_.begin(target_, reads_every_word() ? nullptr : &tracking_.shadow());
  // Rule "windows". Coloured before any root is marked, the reserved blocks are never scanned. One
  // that is handed out during a concurrent mark is then written, and so rescanned.
  mutators_.colour_reserved(target_.live);
}

void Trace::add_roots(const Pause& pause, Threads threads) {
  if (setup_.options.verify && !reads_every_word()) {
    standing_roots_.for_each(pause, [&](const Root& root, StandingRoots::IsOld is_old) {
      verifier_.copy(root, is_old);
    });
  }
  report_.root_bytes = 0;
  const bool has_threads = threads == Threads::kRead && report_.kind != CycleKind::kFinalizeOnly;
  roots_.for_each(pause, {has_threads, reads_every_word()},
                  [this](const Root& root) { add_root(root); });
  all_root_bytes_ += report_.root_bytes;
}

void Trace::add_root(const Root& root) {
  Marker& marker = markers_.lead();
  std::span<const uintptr_t> words = root.words;
  if (setup_.options.verify) {
    // The markers may have yet to read the copies that are about to move.
    if (!verifier_.has_room_for(root)) marker.drain_as_lead();
    words = verifier_.copy(root);
  }
  if (root.is_copy) return marker.add_root(pointer_to(words.front()));
  marker.add_root_range(words);
  report_.root_bytes += words.size_bytes();
}

bool Trace::add_changes(const Pause& pause, Duration deadline) {
  const size_t before = changes_.totals().rescanned;
  const bool has_all = changes_.add(pause, markers_.lead(), deadline);
  report_.rescanned_bytes = changes_.totals().rescanned - before;
  return has_all;
}

bool Trace::mark(const Pause& /*pause*/) {
  markers_.lead().drain_as_lead();
  return markers_.is_idle();
}

size_t Trace::marked_reserved_bytes() const {
  size_t bytes = 0;
  mutators_.for_each_cache([&](const ThreadCache& cache) {
    bytes += cache.reserved_bytes(heap_.spans(), target_.live);
  });
  return bytes;
}

void Trace::leave(const Pause& /*pause*/) {
  // No marker counts these, and some will be handed out. The next pause takes the others back.
  heap_.add_marked_bytes(marked_reserved_bytes());
  markers_.lead().hand_over();
  target_.is_concurrent = true;
  markers_.begin(target_, false);
}

CycleReport& Trace::finish(const Pause& pause) {
  markers_.set_deadline(kNever);
  const MarkTotals totals = markers_.drain();
  heap_.backing().keep_mapped_for(Backing::Reader::kTrace, false);
  heap_.release_headroom();
  if (setup_.options.verify) {
    check_invariants(heap_.supply(), mutators_);
    verifier_.check_marks();
  }
  heap_.add_marked_bytes(totals.marked_bytes);
  // The schedule wants what one pass over the heap costs, without what had to be done again.
  size_t scanned_bytes = totals.scanned_bytes + report_.root_bytes - all_root_bytes_;
  report_.written_bytes = changes_.totals().rescanned;
  const size_t standing_bytes = standing_roots_.bytes(pause);
  report_.fleeting_root_bytes = less(report_.root_bytes, reads_every_word() ? standing_bytes : 0);
  if (report_.kind == CycleKind::kConcurrent) {
    scanned_bytes = less(scanned_bytes + standing_bytes, changes_.totals().sum());
    report_.root_bytes += standing_bytes;
  } else {
    report_.root_bytes += changes_.totals().standing_roots;
  }
  report_.interval = now() - last_finish_;
  last_finish_ += report_.interval;
  report_.measured = {heap_.marked_bytes(), scanned_bytes, mutators_.count_busy(report_.interval)};
  report_.growth = heap_.grown_bytes();
  return report_;
}

// A query must not see the dead before they are hidden, so it waits as it would for finalizers.
void Trace::release(Pause& pause) {
  if (report_.kind == CycleKind::kFinalizeOnly) return;
  finalizers_.expect();
  pause.release();
}

size_t Trace::keep_for_finalizers(Pause& pause, bool may_queue) {
  constexpr size_t kFewSpans = 256;
  target_.dooms = may_queue && Finalizers::can_run();
  markers_.begin(target_, in_parallel_);
  Marker& marker = markers_.lead();
  size_t bytes = 0;
  if (target_.dooms) {
    if (heap_.supply().spans().finalizable().count(0, heap_.spans().page_count()) > kFewSpans)
      release(pause);
    // Marking from one dead block may reach another, so all are queued before any is scanned.
    bytes = finalizers_.queue_dead_blocks(judged_spans(), target_.live);
    if (bytes != 0) release(pause);
    Rescan rescan(heap_.spans().map(), target_.live, marker);
    FinalizerQueue::for_each_group(heap_.supply().spans(), [&](const Slot& first, uint64_t queued) {
      rescan.add_finalizable(first, queued);
    });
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
