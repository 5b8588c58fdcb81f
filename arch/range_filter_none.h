#pragma once

#include "arch/range_filter.h"
#include "base/compiler.h"

namespace dgcx::arch {

inline RangeFilter* vector_filter() { return nullptr; }

}  // namespace dgcx::arch
