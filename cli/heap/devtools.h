#pragma once

#include "cli/heap/graph.h"
#include "cli/records/output_file.h"

namespace dgcx::cli {

// In V8's .heapsnapshot format, from which Chrome's DevTools work out retained sizes.
void write_for_devtools(const Graph& graph, OutputFile& out);

}  // namespace dgcx::cli
