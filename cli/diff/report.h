#pragma once

#include <string>

#include "cli/diff/comparison.h"

namespace dgcx::cli {

struct Report {
  Command command;
  Findings findings;
  bool use_is_confirmed = false;  // That a D runtime ran on dgcx.
  bool input_was_streamed = false;
};

std::string as_text(const Report& report);
std::string as_json(const Report& report);

}  // namespace dgcx::cli
