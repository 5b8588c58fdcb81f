#pragma once

#include <optional>

#include "cli/launch.h"

namespace dgcx::cli {

struct HeapRequest {
  Command command;
  std::string source;  // In place of a command: a process id, or a snapshot's file.
  std::string output;
  std::string devtools;
  std::optional<std::string> why;
  std::optional<std::string> since;  // An earlier snapshot.
  std::optional<size_t> top;
  size_t live_bytes = 0;  // At which a command's snapshot is taken, in place of its exit.
};

// Returns the exit status of the program, if it ran one.
int heap(const HeapRequest& request);

}  // namespace dgcx::cli
