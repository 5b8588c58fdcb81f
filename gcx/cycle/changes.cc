#include "gcx/cycle/changes.h"

#include "gcx/mark/rescan.h"

namespace dgcx::gcx {

void Changes::begin(const Pause& pause, CycleKind kind, Colour live) {
  live_ = live;
  totals_ = {};
  written_.clear();
  if (kind != CycleKind::kMinor) standing_roots_.forget(pause);
}

bool Changes::arm(const Pause& pause, size_t room) {
  return tracking_.arm(
      room, [&](RangeVisitor visit) { standing_roots_.for_each_large_range(pause, visit); });
}

bool Changes::rearm(const Pause& /*pause*/) {
  const bool is_known =
      tracking_.harvest_all() && tracking_.confirm(WriteTracker::Haste::kWorldIsStopped);
  if (is_known) tracking_.update_shadow();
  return is_known;
}

bool Changes::harvest(const Pause& pause, Nursery nursery, bool is_patient) {
  const bool is_known =
      nursery == Nursery::kArmed ? tracking_.harvest_all() : tracking_.harvest_beside_nursery();
  if (!is_known || !queue_written()) return false;
  standing_roots_.harvest(pause, is_patient);
  return !tracking_.rearms() || tracking_.confirm(WriteTracker::Haste::kWorldIsStopped);
}

bool Changes::queue_written() {
  if (std::ranges::all_of(tracking_.written(), [&](Range range) { return written_.push(range); }))
    return true;
  tracking_.give_up_for_want_of_memory();
  return false;
}

bool Changes::add(const Pause& pause, Marker& marker, Duration deadline) {
  constexpr size_t kBytesPerLookAtClock = 256 * kKiB;
  // Once they are added, they must be read. This is the pace if every word is a pointer.
  constexpr Duration kForEachByte = std::chrono::nanoseconds(2);
  const size_t most = std::max(deadline - now(), Duration{}) / kForEachByte;
  const bool has_roots = add_standing_roots(pause, marker, most);
  add_retagged(marker);
  Rescan rescan(heap_.spans().map(), live_, marker);
  for (size_t bytes = 0; !written_.empty();) {
    const Range piece = written_.take(kBytesPerLookAtClock);
    rescan.add_marked_in(piece);
    if ((bytes += piece.size()) < kBytesPerLookAtClock) continue;
    if (now() >= deadline) break;
    bytes = 0;
  }
  totals_.rescanned += rescan.finish();
  return has_roots && written_.empty();
}

void Changes::add_untracked(const Pause& pause, Marker& marker) {
  add_standing_roots(pause, marker, 0);
}

bool Changes::add_standing_roots(const Pause& pause, Marker& marker, size_t most) {
  return standing_roots_.read(pause, most, [&](std::span<const uintptr_t> words) {
    marker.add_root_range(words);
    totals_.standing_roots += words.size_bytes();
  });
}

// No write shows that a block has become worth scanning.
void Changes::add_retagged(Marker& marker) {
  SpanTable& spans = heap_.supply().spans();
  Rescan rescan(spans.map(), live_, marker);
  spans.for_each_span(spans.retagged(), [&](PageIndex span) {
    const uintptr_t start = address_of(spans.map().start_of(span));
    rescan.add_marked_in({start, start + spans[span].bytes()});
    // Markers may have passed over the only pointer that it now has.
    if (heap_.has_reopened_interiors() && spans[span].is_large())
      marker.add_root(pointer_to(start));
    // In the other pool, which is not tracked, no later write will show either.
    if (spans[span].pool == Pool::kScanned) spans.retagged().clear(span);
  });
  totals_.rescanned += rescan.finish();
}

void Changes::start_harvest() {
  stage_ = Stage::kHeap;
  next_chunk_ = 0;
  standing_roots_.start_harvest();
}

bool Changes::harvest_some() {
  constexpr size_t kChunksPerSlice = 8;
  if (stage_ == Stage::kHeap) {
    const size_t first = std::exchange(next_chunk_, next_chunk_ + kChunksPerSlice);
    if (!tracking_.harvest_chunks(first, next_chunk_) || !queue_written()) return false;
    tracking_.update_shadow();
    if (next_chunk_ * kChunkPages >= heap_.spans().page_count()) stage_ = Stage::kStandingRoots;
    return true;
  }
  if (standing_roots_.harvest_some()) return true;
  stage_ = Stage::kDone;
  return !tracking_.rearms() || tracking_.confirm(WriteTracker::Haste::kNone);
}

bool Changes::add_some(Marker& marker, size_t most) {
  if (written_.empty()) {
    return standing_roots_.read_some(most, [&](std::span<const uintptr_t> words) {
      marker.add_root_range(words);
      marker.read_roots();
      totals_.standing_roots += words.size_bytes();
    });
  }
  // To find the marked blocks is several times as quick as to scan them.
  Rescan rescan(heap_.spans().map(), live_, marker);
  for (size_t left = 4 * most; left != 0 && !written_.empty();) {
    const Range piece = written_.take(left);
    rescan.add_marked_in(piece);
    left -= piece.size();
  }
  totals_.rescanned += rescan.finish();
  return true;
}

void Changes::forget() {
  written_ = {};  // They may have been growing.
  standing_roots_.forget_queue();
}

}  // namespace dgcx::gcx
