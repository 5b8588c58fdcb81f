#pragma once

#include "arch/cpu/range_filter.h"
#include "gcx/heap/layouts.h"

namespace dgcx::gcx {

// As `filter`, but reads only the words that each block's layout allows. An item may cover parts of
// several blocks, or lie outside the heap.
uintptr_t* filter_precisely(const PageMap& map, const Layouts& layouts, arch::RangeFilter* filter,
                            std::span<const arch::Words> items,
                            std::span<const arch::Words> upcoming, uintptr_t* out);

}  // namespace dgcx::gcx
