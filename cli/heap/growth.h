#pragma once

#include "cli/heap/paths.h"

namespace dgcx::cli {

// Ranks the paths by how many more bytes they lead to than in an earlier snapshot.
std::string describe_growth(const Paths& before, Paths& after, size_t top);

}  // namespace dgcx::cli
