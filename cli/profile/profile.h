#pragma once

#include "cli/launch.h"

namespace dgcx::cli {

struct ProfileRequest {
  Command command;
  std::string read;  // In place of a command.
  // Unless they are given, these two are named after the program.
  std::string record;
  std::string pprof;
  size_t interval = 0;
  size_t top = 10;
};

// Returns the program's exit status.
int profile(const ProfileRequest& request);

}  // namespace dgcx::cli
