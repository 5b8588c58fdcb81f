// The array methods of the GC interface, from 2.111. None takes a lock unless a block must grow.
// Sizes are in bytes. Null, stack and static slices are everyday arguments, and fail.
#pragma once

#include "druntime/d/block_layout.h"

namespace dgcx::druntime {

// Resizes the array in this block if the slice ends where it does, and notes it for the next
// append. The era must have been read before the block was found.
[[gnu::always_inline]] inline bool try_to_resize_in(const Block& block, Bytes slice,
                                                    size_t new_length, uint64_t era) {
  const auto array = PlainArrayData::in(block);
  const size_t offset = slice.ptr - array.data;
  if (new_length > array.capacity ||
      !array.try_to_resize(offset + slice.length, offset + new_length))
    return false;
  if (offset == 0) gcx::note_array({array.data, era, array.capacity});
  return true;
}

}  // namespace dgcx::druntime

namespace dgcx::druntime::gc {

Bytes get_array_used(void* address, bool atomic);
bool expand_any_array(Bytes slice, size_t new_used, bool atomic);
size_t reserve_array_capacity(Bytes slice, size_t request, bool atomic);
bool shrink_array_used(Bytes slice, size_t existing_used, bool atomic);

// For a slice that is not shared, and whose array this thread has no note on.
bool expand_unnoted_array(Bytes slice, size_t new_used);

[[gnu::always_inline]] inline bool expand_array_used(Bytes slice, size_t new_used, bool atomic) {
  if (atomic || new_used < slice.length) [[unlikely]]
    return expand_any_array(slice, new_used, atomic);
  const auto* note = gcx::recall_array(slice.ptr);
  if (note == nullptr) return expand_unnoted_array(slice, new_used);
  const PlainArrayData array{slice.ptr, note->capacity};
  if (array.try_to_resize(slice.length, new_used)) [[likely]]
    return true;
  return array.is_large() && expand_unnoted_array(slice, new_used);
}

}  // namespace dgcx::druntime::gc
