#pragma once

#include "cli/launch.h"

namespace dgcx::cli {

struct DiffRequest {
  Command command;
  std::string load;  // For a shell. The command is then a server.
  size_t runs = 1;   // On each collector.
  bool json = false;
  bool ignore_stderr = false;
};

inline constexpr int kDifferentStatus = 1;
inline constexpr int kInconclusiveStatus = 2;

// Runs the command on both collectors, prints the report and returns the exit status.
int diff(const DiffRequest& request);

}  // namespace dgcx::cli
