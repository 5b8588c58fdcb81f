#include "gcx/dirty/tracking.h"

#include "base/message.h"

namespace dgcx::gcx {
namespace {

constexpr char kNoMemory[] = "there was no memory to list the written pages";

bool append(MappedVector<Range>& ranges, Range range) {
  if (range.size() == 0) return true;
  if (ranges.empty() || ranges.end()[-1].end != range.begin) return ranges.push_back(range);
  ranges.end()[-1].end = range.end;
  return true;
}

}  // namespace

void Tracking::use(WriteTracker& tracker) {
  DGCX_CHECK(!is_on_);
  tracker_ = &tracker;
  refusal_ = nullptr;
  refusal_may_pass_ = false;
}

bool Tracking::has_blind_spot() {
  refusal_ = tracker_->blind_spot();
  refusal_may_pass_ = refusal_ != nullptr;
  return refusal_may_pass_;
}

bool Tracking::start() {
  if (!is_on_ && refusal_may_pass_ && has_blind_spot()) return false;
  if (!is_on_ && refusal_ == nullptr) {
    refusal_ = tracker_->start();
    is_on_ = refusal_ == nullptr;
  }
  return is_on_;
}

void Tracking::stop() {
  if (is_on_.exchange(false)) tracker_->stop(range_of(0, heap_.spans().page_count()));
}

void Tracking::relax() {
  if (is_on()) tracker_->relax();
}

void Tracking::dismiss() {
  if (is_on_.exchange(false)) tracker_->stop({});
  tracker_->join();
}

void Tracking::forget() {
  tracker_->forget();
  parts_ = written_ = {};  // They may have been growing.
  is_on_ = false;
}

bool Tracking::harvest_chunks(size_t first, size_t end) {
  heap_.lock().lock();
  const bool chosen = choose_chunks(first, end, true);
  heap_.lock().unlock();
  return take_written(chosen);
}

bool Tracking::harvest_all() { return take_written(choose_chunks(0, SIZE_MAX, true)); }

bool Tracking::harvest_beside_nursery() {
  bool known = take_written(choose_chunks(0, SIZE_MAX, false));
  const SpanTable& spans = heap_.spans();
  spans.for_each_span(spans.nursery().spans(), [&](PageIndex span) {
    if (spans[span].pool == Pool::kScanned)
      known = known && append(written_, range_of(span, span + spans[span].bytes() / kPageSize));
  });
  if (!known && refusal_ == nullptr) refusal_ = kNoMemory;
  return known;
}

void Tracking::update_shadow() {
  if (keeps_shadow()) shadow_.copy(written());
}

Range Tracking::range_of(size_t first_page, size_t end_page) const {
  const uintptr_t base = heap_.spans().map().base();
  return {base + first_page * kPageSize, base + end_page * kPageSize};
}

// Fills parts_. False without memory.
bool Tracking::choose_chunks(size_t first, size_t end, bool with_nursery) {
  DGCX_CHECK(heap_.lock().is_held());
  const SpanTable& spans = heap_.spans();
  const Bitmap& scanned = heap_.supply().pages().scanned_chunks();
  end = std::min(end, spans.page_count() / kChunkPages);
  parts_.clear();
  for (size_t chunk = first; (chunk = scanned.next_set(chunk, end)) != end;) {
    size_t page = chunk * kChunkPages;
    chunk = scanned.next_clear(chunk, end);
    for (const size_t last = chunk * kChunkPages; page < last;) {
      const size_t gap = with_nursery ? last : spans.nursery().spans().next_set(page, last);
      if (!append(parts_, range_of(page, gap))) return false;
      page = gap == last ? last : gap + spans[gap].bytes() / kPageSize;
    }
  }
  return true;
}

bool Tracking::take_written(bool parts_are_chosen) {
  DGCX_CHECK(is_on_);
  const Range heap = range_of(0, heap_.spans().page_count());
  const std::span<const Range> parts(parts_.begin(), parts_.size());
  if (keeps_shadow()) shadow_.cover(heap);
  if (setup_.options.checksum) shadow_.note_changes(parts);
  written_.clear();
  if (const size_t generation = heap_.backing().generation(); generation != seen_generation_) {
    seen_generation_ = generation;
    tracker_->note_new_mappings();
  }
  bool listed = parts_are_chosen;
  const bool known =
      parts.empty() || tracker_->take_written(heap, parts, [&](uintptr_t begin, uintptr_t end) {
        listed = listed && append(written_, {begin, end});
      });
  if (!known || !listed) {
    refusal_ = known ? kNoMemory : "a scan for writes failed";
    return false;
  }
  // Only a page that was reported has just been armed.
  if (!written_.empty() && refusal_ == nullptr && has_blind_spot()) return false;
  if (setup_.options.checksum) shadow_.check_changes_are_in(written());
  return true;
}

}  // namespace dgcx::gcx
