#include "gcx/footprint/discarder.h"

#include <utility>

#include "base/mapping.h"

namespace dgcx::gcx {

void Discarder::mark_idle() {
  heap_.finish_sweep();
  const Locked locked(heap_.lock());
  heap_.supply().pages().mark_idle();
}

void Discarder::discard_idle(size_t kept_bytes, StepRunner run_step) {
  heap_.lock().lock();
  const size_t first = heap_.supply().pages().skip_idle(kept_bytes / kPageSize);
  heap_.lock().unlock();
  for (const Pool pool : {Pool::kScanned, Pool::kPointerFree}) {
    size_t from = first;
    while (run_step([&] { return discard_range(pool, from); })) {
    }
  }
}

void Discarder::discard_all() {
  mark_idle();
  discard_idle(0, [](FunctionRef<bool()> step) { return step(); });
}

bool Discarder::discard_range(Pool pool, size_t& from) {
  PageAllocator& pages = heap_.supply().pages();
  heap_.lock().lock();
  const PageRange range = pages.take_idle(pool, from, divide_up(os_page_size(), kPageSize));
  heap_.lock().unlock();
  if (!range) return false;
  from = range.end();
  const bool discarded =
      discard_pages(address_of(heap_.spans().map().start_of(range.first)), range.count * kPageSize);

  const size_t chunk = range.first / kChunkPages;
  heap_.lock().lock();
  if (discarded) pages.note_discarded(range);
  pages.give_back(pool, range.first, range.count);
  const bool is_in_use = pages.free_pages_at(pool, chunk * kChunkPages, kChunkPages) < kChunkPages;
  discarded_pages_ = (end_holed_ == 0 ? 0 : discarded_pages_) + range.count;
  regrown_pages_ = pages.touched_pages() + discarded_pages_ / 2;
  heap_.lock().unlock();
  if (discarded && is_in_use && chunk >= kSmallPagedBytes / kChunkSize) keep_holes_in(chunk);
  return true;
}

void Discarder::keep_holes_in(size_t chunk) {
  heap_.lock().lock();
  const bool is_known = chunk >= first_holed_ && chunk < end_holed_;
  const size_t first = first_holed_ = end_holed_ == 0 ? chunk : std::min(first_holed_, chunk);
  const size_t end = end_holed_ = std::max(end_holed_, chunk + 1);
  heap_.lock().unlock();
  if (!is_known) advise(avoid_huge_pages, first, end);
}

void Discarder::restore_huge_pages_if_regrown() {
  heap_.lock().lock();
  const bool has_regrown = heap_.supply().pages().touched_pages() > regrown_pages_;
  const size_t first = first_holed_;
  const size_t end = has_regrown ? std::exchange(end_holed_, 0) : 0;
  heap_.lock().unlock();
  if (end != 0) advise(prefer_huge_pages, first, end);
}

void Discarder::advise(void (*advice)(uintptr_t, size_t), size_t first_chunk,
                       size_t end_chunk) const {
  advice(heap_.spans().map().base() + first_chunk * kChunkSize,
         (end_chunk - first_chunk) * kChunkSize);
}

}  // namespace dgcx::gcx
