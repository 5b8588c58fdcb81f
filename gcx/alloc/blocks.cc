#include "gcx/alloc/blocks.h"

#include <cstring>
#include <optional>

#include "gcx/check/poison.h"
#include "gcx/heap/clearing.h"

namespace dgcx::gcx {

Attrs Blocks::change_attrs(const void* base, Attrs set, Attrs clear) {
  return heap_.change_attrs(base, set, clear, t_in_finalizer ? Doomed::kSeen : Doomed::kHidden);
}

void Blocks::free(const void* base, Reuse reuse) {
  if (t_in_finalizer) return weak_references_.clear_for(base);
  release(base, reuse, Doomed::kHidden);
  if (reuse == Reuse::kAfterNextPause && pauses_.is_quarantine_worth_a_pause(pacer_.allowance()))
    pauses_.recycle_quarantine();
}

void Blocks::release(const void* base, Reuse reuse, Doomed doomed) {
  weak_references_.clear_for(base);
  if (const Block block = setup_.options.poison ? if_at(base, heap_.find(base, doomed)) : Block{}) {
    heap_.change_attrs(base, 0, kFinalize);  // Or a search for finalizers could read the poison.
    poison(block);
  }
  scavenger_.start_if_needed(heap_.free(base, reuse, doomed));
}

size_t Blocks::extend(const void* base, size_t least, size_t most) {
  Block block = if_at(base, find_in(heap_, base));
  Mutator* self = block.size > kMaxClassSize ? allocator_.own_mutator() : nullptr;
  if (self == nullptr) return 0;
  // The verifier would take what the new pages hold, until they are zeroed, for references.
  std::optional<thread::InsideGate> inside;
  if (setup_.options.verify) inside.emplace(*thread::current());
  const PageRange added = heap_.extend(base, least, most);
  if (!added) {
    self->outgrown_size = block.size;
    return 0;
  }
  std::byte* start = heap_.spans().map().start_of(added.first);
  const size_t bytes = added.count * kPageSize;
  if (scan_for(block.attrs) == Scan::kEveryWord)
    clear_what_was_written(start, added.dirty * kPageSize);
  if (!inside) inside.emplace(*thread::current());
  self->cache.note_extension(bytes);
  inside.reset();
  block.size = start + bytes - block.base;
  if (watcher_.brief(*self)) watcher_.tell_of_growth(*self, block, bytes);
  return block.size;
}

bool Blocks::resize_in_place(const Block& block, size_t size) {
  if (size > block.size) return extend(block.base, size - block.size, size - block.size) != 0;
  if (size > block.size / 2 || block.size == kGranule) return true;
  // Hosts keep metadata at the end of a block that is finalizable or has attributes of theirs.
  if (size <= kMaxClassSize || (block.attrs & ~kNoScan) != 0) return false;
  heap_.shrink(block.base, size);
  return true;
}

// A large block that grows in small steps would have all of its spare room read at each. So its
// span remembers how many pages at its end have not been asked for since they were cleared. Those
// are read only as long as they turn out to hold something.
void Blocks::clear_past(const Block& block, size_t size, size_t metadata) {
  if (scan_for(block.attrs) != Scan::kEveryWord) return;
  const size_t end = block.size - metadata;
  size_t asked_for = end;
  if (block.size > kMaxClassSize) {
    uint16_t& unused_pages = heap_.spans()[heap_.spans().map().span_of(block.base)].unused_pages;
    asked_for = block.size - unused_pages * kPageSize;
    unused_pages = std::min<size_t>(less(block.size, size) / kPageSize, UINT16_MAX);
  }
  for (size_t at = size; at < end; at += kClearingStep) {
    std::byte* stretch = block.base + at;
    const size_t bytes = std::min(kClearingStep, end - at);
    if (!is_zero(stretch, bytes)) {
      std::memset(stretch, 0, bytes);
    } else if (at >= asked_for) {
      return;
    }
  }
}

}  // namespace dgcx::gcx
