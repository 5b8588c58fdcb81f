#include "gcx/dirty/tracking.h"

#include "base/message.h"
#include "base/range_queue.h"

namespace dgcx::gcx {

void Tracking::use(WriteTracker& tracker) {
  DGCX_CHECK(!is_on_);
  tracker_ = &tracker;
  refusal_ = nullptr;
  refusal_may_pass_ = false;
}

bool Tracking::confirm(WriteTracker::Haste haste) {
  if (refusal_ != nullptr && !refusal_may_pass_) return false;
  refusal_ = tracker_->blind_spot(haste);
  refusal_may_pass_ = refusal_ != nullptr;
  return !refusal_may_pass_;
}

void Tracking::give_up_for_want_of_memory() {
  refusal_ = "there was no memory to list the written pages";
}

bool Tracking::start() {
  if (!is_on_ && refusal_may_pass_ && !confirm(WriteTracker::Haste::kNone)) return false;
  if (!is_on_ && refusal_ == nullptr) {
    refusal_ = start_tracker();
    is_on_ = refusal_ == nullptr;
    if (is_on_) name_ = tracker_->name();
  }
  return is_on_;
}

const char* Tracking::start_tracker() {
  const uintptr_t base = heap_.spans().map().base();
  const Tracker wanted = setup_.options.tracker;
  const bool needs_minors = setup_.mode() == Mode::kGenerational;
  if (wanted == Tracker::kFork && needs_minors) return "the fork tracker has no minor collections";
  if (tracker_ == &kernel_ && wanted == Tracker::kFork) tracker_ = &fork_;
  const char* refusal = tracker_->start(base);
  if (refusal == nullptr || tracker_ != &kernel_ || wanted != Tracker::kAuto || needs_minors)
    return refusal;
  kernel_.join();
  kernels_refusal_ = refusal;
  tracker_ = &fork_;
  return tracker_->start(base);
}

void Tracking::stop() {
  if (is_on_.exchange(false)) tracker_->stop(range_of(0, heap_.spans().page_count()));
}

void Tracking::relax() {
  if (is_on()) tracker_->relax(range_of(0, heap_.spans().page_count()));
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

bool Tracking::arm(size_t room, FunctionRef<void(RangeVisitor)> list_outside) {
  if (rearms()) return true;
  // A copy of a page that a device is writing to could also lose the program that data.
  if (!confirm(WriteTracker::Haste::kWorldIsStopped)) return false;
  bool is_listed = choose_chunks(0, SIZE_MAX, true);
  list_outside([&](uintptr_t begin, uintptr_t end) {
    is_listed = is_listed && parts_.push_back({begin, end});
  });
  if (!is_listed || !tracker_->arm(parts_, room)) return false;
  if (keeps_shadow()) copy_heap_to_shadow();
  return true;
}

// Not only the scanned pool. A chunk that joins it later can be clean too, if this process has
// inherited it, and its old contents would then pass for a missed write.
void Tracking::copy_heap_to_shadow() {
  const size_t pages = heap_.spans().page_count();
  shadow_.cover(range_of(0, pages));
  for (size_t page = 0; page < pages; page += kChunkPages) {
    const Range chunk = range_of(page, page + kChunkPages);
    if (!heap_.supply().pages().is_absent(page / kChunkPages)) shadow_.copy({&chunk, 1});
  }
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
  if (!known && refusal_ == nullptr) give_up_for_want_of_memory();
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
  if (!listed) give_up_for_want_of_memory();
  if (!known) refusal_ = "a scan for writes failed";
  if (!known || !listed) return false;
  if (setup_.options.checksum) shadow_.check_changes_are_in(written());
  return true;
}

}  // namespace dgcx::gcx
