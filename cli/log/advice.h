#pragma once

#include "cli/log/totals.h"

namespace dgcx::cli {

// What stands out in a log, each with what to change.
std::vector<std::string> advise(const Log& log, const Totals& totals);

}  // namespace dgcx::cli
