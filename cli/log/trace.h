#pragma once

#include "cli/log/log.h"
#include "cli/records/output_file.h"

namespace dgcx::cli {

// In the Trace Event format, for Perfetto.
void write_trace(const Log& log, OutputFile& out);

}  // namespace dgcx::cli
