// The array methods of the GC interface, from 2.111. None takes a lock unless a block must grow.
// Sizes are in bytes. Null, stack and static slices are everyday arguments, and fail.
#pragma once

#include "druntime/d/block_layout.h"

namespace dgcx::druntime::gc {

Bytes get_array_used(void* address, bool atomic);
bool expand_any_array(Bytes slice, size_t new_used, bool atomic);
size_t reserve_array_capacity(Bytes slice, size_t request, bool atomic);
bool shrink_array_used(Bytes slice, size_t existing_used, bool atomic);

[[gnu::always_inline]] inline bool expand_array_used(Bytes slice, size_t new_used, bool atomic) {
  if (atomic) [[unlikely]]
    return expand_any_array(slice, new_used, true);
  const Block block = slice.length != 0
                          ? gcx::find_in_use(slice.ptr, kAppendable, kAppendable | kStructFinal)
                          : Block{};
  if (block) [[likely]] {
    const ArrayBlock array(block);
    if (array.try_to_append(slice.ptr + slice.length, new_used - slice.length)) [[likely]]
      return true;
    if (!array.is_large()) return false;
  }
  return expand_any_array(slice, new_used, false);
}

}  // namespace dgcx::druntime::gc
