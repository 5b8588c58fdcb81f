// A running program's figures at one moment, and the forms in which they are shown.
#pragma once

#include <span>

#include "cli/status/pages.h"
#include "cli/status/process.h"

namespace dgcx::cli {

struct Reading {
  PageCopy page;
  ProcessFacts process;
  double allocation_rate = 0;  // In bytes a second.

  uint64_t allocated_bytes() const { return page.figures.allocated_bytes + page.grown_bytes; }
  uint64_t used_bytes() const { return page.figures.surviving_bytes + page.grown_bytes; }
  uint64_t heap_bytes() const { return std::max(page.heap_bytes, used_bytes()); }
  // Nothing before the first full collection.
  std::optional<uint64_t> live_bytes() const;
  double collector_seconds() const { return page.stalled / 1e9 + process.dgcx_cpu_seconds; }
  double collector_share() const;
  // In microseconds, among the recent ones. Nothing before the first.
  std::optional<double> pause_percentile(size_t percent) const;
};

std::string describe_one(const Reading& reading);
std::string describe_all(std::span<const Reading> readings);
std::string as_json(const Reading& reading);
// The text exposition format.
std::string for_prometheus(std::span<const Reading> readings);

}  // namespace dgcx::cli
