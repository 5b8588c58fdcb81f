#pragma once

#include "cli/diff/runner.h"

namespace dgcx::cli {

// Starts the server, runs the load in a shell once that listens, and then ends it with SIGTERM.
//
// The output and the time are the load's, and so is the ending unless the server has died first.
// The other figures are the server's.
Run run_under_load(const Command& server, const Variables& variables, const std::string& load,
                   RepeatedInput& input);

}  // namespace dgcx::cli
