#include "gcx/heap/backing.h"

#include <algorithm>

namespace dgcx::gcx {

bool Backing::open(size_t capacity) {
  if (!space_.open(capacity)) return false;
  supply_.attach(space_);
  huge_pages_.attach(space_);
  // One for each pool, since a runtime cannot recover from running out of memory while it starts.
  return grow_states() && provide({0, std::min(kPoolCount, capacity_chunks())});
}

bool Backing::provide(ChunkRange range) {
  const Locked growing(growth_lock_);
  if (!map_absent(range)) return false;
  // Mapping a little ahead keeps the number of system calls, and of mappings, logarithmic.
  map_absent({range.end, std::min(range.end + chunks() / 16, capacity_chunks())});
  return true;
}

// Which chunks are absent changes only under both locks.
bool Backing::map_absent(ChunkRange range) {
  PageAllocator& pages = supply_.pages();
  for (ChunkRange part = pages.first_absent(range); part.first < part.end;
       part = pages.first_absent({part.end, range.end})) {
    const Committed outcome = space_.map_chunks(part);
    if (outcome == Committed::kNoMemory) return false;
    ++generation_;
    const Locked locked(heap_lock_);
    outcome == Committed::kYes ? pages.add_chunks(part) : pages.pass_over(part);
    supply_.spans().set_extent(pages.page_count());
  }
  return true;
}

bool Backing::grow_states() {
  const Locked growing(growth_lock_);
  heap_lock_.lock();
  const size_t wanted = supply_.spans().state_arrays().bytes_wanted();
  heap_lock_.unlock();
  const size_t usable = space_.grow_states(wanted);
  if (usable == 0) return false;
  const Locked locked(heap_lock_);
  supply_.spans().state_arrays().set_limit(usable);
  return true;
}

void Backing::decide(const PageRange& range, Pool pool, Density density) {
  const Locked growing(growth_lock_);
  huge_pages_.decide(range, pool, density, chunks());
}

bool Backing::unmap_idle_chunk(size_t& chunk) {
  const Locked growing(growth_lock_);
  PageAllocator& pages = supply_.pages();
  {
    const Locked locked(heap_lock_);
    if (std::ranges::any_of(kept_, [](const auto& keeps) { return keeps.load(); })) return false;
    // The first few stay, so that a program can still end well if the system gives nothing again.
    chunk = pages.remove_idle_chunk(std::max(chunk, HugePages::kSmallPagedChunks));
    if (chunk == chunks()) return false;
  }
  const bool is_unmapped = space_.unmap_chunks({chunk, chunk + 1});
  const Locked locked(heap_lock_);
  if (!is_unmapped) {
    pages.add_chunks({chunk, chunk + 1});
    return false;
  }
  pages.note_discarded({static_cast<PageIndex>(chunk * kChunkPages), kChunkPages});
  huge_pages_.note_unmapped(chunk++);
  return true;
}

bool Backing::discard_idle_range(Pool pool, size_t& page) {
  const Locked growing(growth_lock_);
  PageAllocator& pages = supply_.pages();
  heap_lock_.lock();
  const PageRange range = pages.take_idle(pool, page, divide_up(os_page_size(), kPageSize));
  heap_lock_.unlock();
  if (!range) return false;
  page = range.end();
  const bool is_discarded = discard_pages(address_of(supply_.spans().map().start_of(range.first)),
                                          range.count * kPageSize);
  if (is_discarded) huge_pages_.keep_holes_in(range.first / kChunkPages, chunks());
  const Locked locked(heap_lock_);
  if (is_discarded) pages.note_discarded(range);
  pages.give_back(pool, range.first, range.count);
  return true;
}

}  // namespace dgcx::gcx
