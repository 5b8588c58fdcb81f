#pragma once

#include "cli/heap/graph.h"

namespace dgcx::cli {

// The `top` roots that hold the most of a type, each with its shortest path to a block of that
// type. The name may lack its modules. Fails, with suggestions, if no live block has such a type.
std::string explain_retention(Graph& graph, std::string_view type, size_t top);

}  // namespace dgcx::cli
