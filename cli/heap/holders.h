#pragma once

#include "cli/heap/paths.h"

namespace dgcx::cli {

// Ranks roots and paths by what they retain: the bytes that nothing else leads to, and that would
// be freed with them. With a type, only its blocks count.
std::string describe_holders(Paths& paths, std::optional<uint32_t> type, size_t top);

}  // namespace dgcx::cli
