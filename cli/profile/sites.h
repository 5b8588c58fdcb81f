#pragma once

#include "cli/profile/allocations.h"

namespace dgcx::cli {

// The `top` sites by bytes allocated, and by bytes still live. A site is the innermost function of
// a stack that is not part of the runtime or the standard library.
std::string describe_sites(const Allocations& allocations, size_t top);

}  // namespace dgcx::cli
