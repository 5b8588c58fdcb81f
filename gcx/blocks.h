// What front ends do with blocks that exist, and with the heap's size.
#pragma once

#include "gcx/process.h"

namespace dgcx::gcx {

// The allocated block that holds this address, or none. No lock.
[[gnu::always_inline]] inline Block find(const void* address) { return g_heap.find(address); }

// As find(), but only for the address at which a block starts.
inline Block find_at(const void* base) {
  const Block block = find(base);
  return block.base == base ? block : Block{};
}

// Runs no finalizer. Ignored inside one, since the block may be another that is still queued.
void free(const void* base, Reuse reuse);

// As free(), but also inside a finalizer.
void free_finalized(const void* base, Reuse reuse);

// Grows a large block in place by `least` to `most` bytes, and returns its new size, or 0.
size_t extend(const void* base, size_t least, size_t most);

// Makes room for this many more bytes, which can then be allocated without a collection. Returns
// how many it made room for, or 0.
size_t reserve(size_t bytes);

// Gives free memory back to the system.
void minimize();

}  // namespace dgcx::gcx
