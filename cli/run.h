#pragma once

#include "cli/launch.h"

namespace dgcx::cli {

struct RunRequest {
  Command command;
  bool no_children = false;
  bool snapshots = false;
  std::string log{};
};

// Replaces this process with the command, so that its status and signals are the caller's to see.
[[noreturn]] void run(const RunRequest& request);

}  // namespace dgcx::cli
