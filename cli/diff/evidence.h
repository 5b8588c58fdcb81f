// Establishes that the two sides of a comparison had different collectors. Without that, a
// verdict of "same" would mean nothing.
#pragma once

#include "cli/diff/comparison.h"

namespace dgcx::cli {

// Fails if the program would run on dgcx whatever it was asked.
void check_that_stock_can_be_chosen(const Command& command, const Inspection& inspection);

// Fails if the library said that it could not give the run the collector that was asked for.
void check_for_refusal(const Command& command, const Run& run);

// Whether the command is sure to have run on dgcx, given that the library refused nothing.
bool is_known_to_use_dgcx(const Command& command, const Inspection& inspection,
                          const Findings& findings);

// Whether, in a run with stats=1, a D runtime reported that it ran on dgcx.
bool reports_use_of_dgcx(const Run& run);

// For when neither holds.
Failure lack_of_evidence(const Command& command, const Findings& findings);

}  // namespace dgcx::cli
