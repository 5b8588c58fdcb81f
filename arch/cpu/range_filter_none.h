#pragma once

#include "arch/cpu/range_filter_scalar.h"

namespace dgcx::arch {

inline constexpr RangeFilter* kFilters[] = {filter_one_by_one};

inline size_t usable_filter_count() { return std::size(kFilters); }

}  // namespace dgcx::arch
