#include "gcx/cycle/reclaimer.h"

#include "gcx/check/poison.h"

namespace dgcx::gcx {

size_t Reclaimer::reclaim(Pause& pause, CycleKind kind, Cause cause) {
  const auto is_marked = [&](const void* block) {
    return heap_.spans().colour_of(block) == trace_.live();
  };
  if (cause == Cause::kIdle) trace_.keep_for_finalizers(pause, false);
  // Otherwise before the finalizers' blocks are marked, so that none is found through a weak
  // reference.
  weak_references_.clear_dead(is_marked);
  setup_.host->forget_dead_blocks(is_marked);
  const size_t kept =
      cause == Cause::kIdle ? 0 : trace_.keep_for_finalizers(pause, cause != Cause::kProfile);
  if (kind == CycleKind::kFinalizeOnly) trace_.mark_everything(pause);

  if (setup_.options.poison)
    poison_dead_blocks(heap_.spans(), trace_.judged_spans(), trace_.live());
  heap_.release_quarantine();
  start_sweep(pause, kind);
  return kept;
}

void Reclaimer::start_sweep(const Quiescence& /*quiescence*/, CycleKind kind) {
  const size_t in_use = heap_.marked_bytes() + heap_.grown_bytes();
  const bool is_compact = heap_.spans().total_pages() * kPageSize < in_use + in_use / 4;
  heap_.start_sweep(trace_.live(), kind != CycleKind::kMinor ? Sweep::kAll
                                   : is_compact              ? Sweep::kNurseryWithRoomToSpare
                                                             : Sweep::kNursery);
  mutators_.for_each_cache([&](ThreadCache& cache) {
    cache.sweep_owned_spans(heap_.supply());
    cache.colour_reserved(heap_.spans(), Colour::kYoung);
  });
  heap_.supply().spans().nursery().note_kept_spans();
}

}  // namespace dgcx::gcx
