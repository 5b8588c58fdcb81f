// What front ends do with blocks that exist, and with the heap's size.
#pragma once

#include "gcx/process/process.h"

namespace dgcx::gcx {

// Rule "exact answers". The block that holds this address, or none. No lock. A dead block that is
// kept for the finalizers' sake is there only for them.
[[gnu::always_inline]] inline Block find(const void* address) {
  return g_heap.find(address, [] { return t_in_finalizer; });
}

inline Block if_at(const void* base, const Block& block) {
  return block.base == base ? block : Block{};
}

// As find(), but only for the address at which a block starts.
inline Block find_at(const void* base) { return if_at(base, find(base)); }

// As those, for a program's own question. Weak references are built on the answer coming only after
// the finalizers of all that has been found dead.
[[gnu::always_inline]] inline Block query(const void* address) {
  g_finalizers.await();
  return find(address);
}

inline Block query_at(const void* base) { return if_at(base, query(base)); }

// Returns the attributes before the change, or 0 if no block starts there.
Attrs change_attrs(const void* base, Attrs set, Attrs clear);

// Runs no finalizer. Ignored inside one, since the block may be another that is still queued.
void free(const void* base, Reuse reuse);

// As free(), but also inside a finalizer.
void free_finalized(const void* base, Reuse reuse);

// Whether a block is worth keeping for a request of this size, and is or can be made large enough.
bool resize_in_place(const Block& block, size_t size);

// For a scanned block of which only `size` bytes are now in use: old pointers in the rest would
// keep garbage alive. Spares its last `metadata` bytes.
void clear_past(const Block& block, size_t size, size_t metadata = 0);

// Grows a large block in place by `least` to `most` bytes, and returns its new size, or 0.
size_t extend(const void* base, size_t least, size_t most);

// Makes room for this many more bytes, which can then be allocated without a collection. Returns
// how many it made room for, or 0.
size_t reserve(size_t bytes);

// Gives free memory back to the system.
void minimize();

}  // namespace dgcx::gcx
