#pragma once

#include <array>

#include "druntime/d/identity.h"

namespace dgcx::druntime {

using Vtable = std::array<const void*, 35>;

// The GC interface's vtable for this runtime, with `interface_info` in slot 0.
Vtable build_vtable(const Identity& runtime, const void* interface_info);

}  // namespace dgcx::druntime
