#pragma once

#include "cli/heap/graph.h"

namespace dgcx::cli {

struct Tally {
  uint32_t index = 0;  // Of the type, or whatever else is counted.
  uint64_t bytes = 0;
  uint64_t blocks = 0;

  void add(const GraphBlock& block) {
    bytes += block.size;
    ++blocks;
  }

  // "1.50 MiB in 12 blocks".
  std::string describe() const;
};

// Numbers them, drops the empty ones, and puts the largest first.
std::vector<Tally> ranked(std::vector<Tally> tallies);
std::vector<Tally> rank_types(const Graph& graph);

// Whose heap it is, its size, and what the snapshot lacks.
std::string describe_heap(const Graph& graph);
std::string describe_types(const Graph& graph, size_t top);

}  // namespace dgcx::cli
