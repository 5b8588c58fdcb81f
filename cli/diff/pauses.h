// How long a running program's collector has stopped it, whichever collector that is.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace dgcx::cli {

struct PauseTotals {
  uint64_t collections = 0;
  double total_seconds = 0;
  double longest_seconds = 0;
  bool are_dgcxs = false;
};

// Of a child of this process and all its descendants. Nothing if none of them can tell.
std::optional<PauseTotals> pauses_of_family(pid_t child);

}  // namespace dgcx::cli
