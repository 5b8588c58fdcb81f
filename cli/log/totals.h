#pragma once

#include <map>
#include <optional>

#include "cli/log/log.h"

namespace dgcx::cli {

// Sums over a log. The collection at shutdown stalls nobody and frees nothing, so it is left out.
struct Totals {
  explicit Totals(const Log& log);

  std::vector<const LoggedCollection*> collections;
  std::vector<uint64_t> pauses;  // Both sorted.
  std::vector<uint64_t> stalls;
  std::map<std::string, std::vector<const LoggedPause*>> misses;  // By reason, longest first.
  double stalled = 0, stalled_on_request = 0;
  double stop = 0, find_writes = 0, mark = 0, assist = 0, finalize = 0, sweep = 0;
  double scanned_bytes = 0, root_bytes = 0;
  uint64_t peak_heap_bytes = 0;

  // The least that a collection left in each quarter of the run. Minor collections leave old
  // garbage too, so the least is what says most about live data. The first quarter is warming up.
  struct Trend {
    double second, third, last;
    double bytes_per_second;
  };
  std::optional<Trend> trend;
};

}  // namespace dgcx::cli
