#pragma once

#include "druntime/common/abi.h"

namespace dgcx::druntime {

// The compiler's bitmap for a block that was asked for with this type, where that can be trusted.
gcx::PointerMap pointer_map_of(const TypeInfo* type, uint32_t attrs);

}  // namespace dgcx::druntime
