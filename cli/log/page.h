#pragma once

#include "cli/log/summary.h"
#include "cli/records/output_file.h"

namespace dgcx::cli {

// One page of HTML that loads nothing and runs no script.
void write_page(const Log& log, const Summary& summary, OutputFile& out);

}  // namespace dgcx::cli
