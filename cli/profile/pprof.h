#pragma once

#include "cli/profile/allocations.h"

namespace dgcx::cli {

// The contents of a file for pprof: its profile.proto, compressed with gzip.
std::string as_pprof(const Allocations& allocations);

}  // namespace dgcx::cli
