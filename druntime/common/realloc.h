#pragma once

#include <algorithm>
#include <cstring>

#include "gcx/collector.h"
#include "gcx/fast_path.h"

namespace dgcx::druntime {

struct Reallocation {
  size_t size;       // Not 0.
  gcx::Attrs attrs;  // For a block that stays in place.
  bool may_grow = true;
  // The bytes at a block's end that are not the program's.
  size_t (*trailing_metadata)(const gcx::Block&) = [](const gcx::Block&) -> size_t { return 0; };
};

// Returns the old block's base if it will do. Otherwise copies it into what allocate() returns,
// unless that is null, and leaves it for the caller to free.
inline void* reallocate(const gcx::Block& old, const Reallocation& wanted,
                        FunctionRef<void*()> allocate) {
  if ((wanted.size <= old.size || wanted.may_grow) && gcx::resize_in_place(old, wanted.size)) {
    if (wanted.attrs != old.attrs) gcx::change_attrs(old.base, wanted.attrs, ~wanted.attrs);
    gcx::forget_layout(old.base);
    const gcx::Block resized = gcx::find_at(old.base);
    gcx::clear_past(resized, wanted.size, wanted.trailing_metadata(resized));
    return old.base;
  }
  void* moved = allocate();
  return moved == nullptr ? nullptr : std::memcpy(moved, old.base, std::min(wanted.size, old.size));
}

}  // namespace dgcx::druntime
