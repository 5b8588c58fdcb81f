#include "arch/cpu/range_filter.h"

#include "config.h"

#include DGCX_FILTER_HEADER

namespace dgcx::arch {

std::span<RangeFilter* const> range_filters() { return {kFilters, usable_filter_count()}; }

}  // namespace dgcx::arch
