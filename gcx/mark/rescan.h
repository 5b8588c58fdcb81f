#pragma once

#include "base/range.h"
#include "gcx/mark/marker.h"

namespace dgcx::gcx {

// Has a marker scan blocks that are marked already, and that it would therefore pass by: those
// that were written, those whose work was dropped, and those that are kept for their finalizers.
// Neighbours are scanned as one.
//
// It goes by the page map and the states alone, so threads may be allocating, if the caller has
// told the heap that it is reading.
class Rescan {
 public:
  Rescan(const PageMap& map, Colour live, Marker& marker)
      : map_(map), live_(live), marker_(marker) {}

  void add_block(const Block& block);
  // A bit of `chosen` stands for each slot of the group that begins with `first`.
  void add_finalizable(const Slot& first, uint64_t chosen);
  // The part of each marked block that lies in the range, even if the block starts before it.
  void add_marked_in(Range range);

  // Must come last. Returns how many bytes were added.
  size_t finish();

 private:
  void add_marked_in_page(Range range);
  void add_part(uintptr_t base, Attrs attrs, Range part);
  void add_words(Range part);
  void flush();

  const PageMap& map_;
  Colour live_;
  Marker& marker_;
  Range pending_;
  size_t bytes_ = 0;
};

}  // namespace dgcx::gcx
