#pragma once

#include <cstdint>
#include <vector>

namespace dgcx::cli {

// Node 0 is the start, and reaches every other.
struct Digraph {
  std::vector<uint64_t> first_edges{0};  // Of each node, and then the number of edges.
  std::vector<uint32_t> targets;

  uint32_t size() const { return first_edges.size() - 1; }
  void end_node() { first_edges.push_back(targets.size()); }
};

// For each node, the last one that lies on every way to it.
struct Dominators {
  std::vector<uint32_t> of;
  std::vector<uint32_t> order;  // In which each comes after its dominator.
};

Dominators find_dominators(const Digraph& graph);

}  // namespace dgcx::cli
