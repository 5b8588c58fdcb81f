#pragma once

#include <map>
#include <optional>

#include "cli/log/log.h"

namespace dgcx::cli {

// Sums over a log. The collection at shutdown stalls nobody, so it is left out. What dgcx's own
// tools have caused is counted apart.
struct Totals {
  explicit Totals(const Log& log);

  std::map<std::string, uint64_t> count_by(std::string LoggedCollection::*field) const;

  std::vector<const LoggedCollection*> collections;
  std::vector<uint64_t> pauses;  // Both sorted.
  std::vector<uint64_t> stalls;
  std::map<std::string, std::vector<const LoggedPause*>> misses;  // By reason, longest first.
  double stalled = 0, stalled_on_request = 0;
  std::map<std::string, double> stalled_by_caller;
  double stop = 0, find_writes = 0, mark = 0, assist = 0, finalize = 0, sweep = 0;
  double scanned_bytes = 0, root_bytes = 0;
  uint64_t peak_heap_bytes = 0, peak_resident_bytes = 0;
  uint64_t tool_stops = 0, paused_for_tools = 0;

  struct Stop {
    uint64_t start, length;
    std::string what;
  };
  std::vector<Stop> worst;  // The longest few stalls, the tools' among them.

  // The least of a figure in each quarter of the run. The first quarter is warming up.
  struct Trend {
    double second, third, last;
    double bytes_per_second;

    bool is_steady() const;
    bool keeps_growing() const;
  };
  // A minor collection leaves old garbage, so these two come from full ones alone.
  std::optional<uint64_t> live_bytes;
  std::optional<Trend> trend;
  // Of what is resident besides the heap and its tables.
  std::optional<Trend> outside_trend;
};

// By nearest rank.
uint64_t percentile(const std::vector<uint64_t>& sorted, size_t percent);

}  // namespace dgcx::cli
