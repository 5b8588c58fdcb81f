#include "cli/heap/dominators.h"

#include <gtest/gtest.h>

#include <random>

namespace dgcx::cli {
namespace {

// Every node is reached from an earlier one, and has a few more edges to anywhere.
Digraph random_graph(std::mt19937& random) {
  std::vector<std::vector<uint32_t>> edges(2 + random() % 30);
  for (uint32_t node = 1; node < edges.size(); ++node) edges[random() % node].push_back(node);
  Digraph graph;
  for (std::vector<uint32_t>& own : edges) {
    while (random() % 2 == 0) own.push_back(random() % edges.size());
    graph.targets.insert(graph.targets.end(), own.begin(), own.end());
    graph.end_node();
  }
  return graph;
}

std::vector<bool> reached_without(const Digraph& graph, uint32_t removed) {
  std::vector<bool> reached(graph.size());
  for (std::vector<uint32_t> pending{0}; !pending.empty();) {
    const uint32_t node = pending.back();
    pending.pop_back();
    if (node == removed || reached[node]) continue;
    reached[node] = true;
    for (uint64_t edge = graph.first_edges[node]; edge < graph.first_edges[node + 1]; ++edge)
      pending.push_back(graph.targets[edge]);
  }
  return reached;
}

bool lies_below(const Dominators& tree, uint32_t node, uint32_t top) {
  while (node != top && node != 0) node = tree.of[node];
  return node == top;
}

TEST(Dominators, ANodeRetainsWhatIsLostWithoutIt) {
  for (uint32_t seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    const Digraph graph = random_graph(random);
    const Dominators tree = find_dominators(graph);
    for (uint32_t top = 1; top < graph.size(); ++top) {
      const std::vector<bool> reached = reached_without(graph, top);
      for (uint32_t node = 0; node < graph.size(); ++node)
        ASSERT_EQ(lies_below(tree, node, top), !reached[node]) << "seed " << seed;
    }
  }
}

TEST(Dominators, ALongListNeedsNoDeepStack) {
  constexpr uint32_t kLength = 1'000'000;
  Digraph graph;
  for (uint32_t node = 0; node < kLength; ++node) {
    if (node + 1 < kLength) graph.targets.push_back(node + 1);
    graph.targets.push_back(node / 2);
    graph.end_node();
  }
  EXPECT_EQ(find_dominators(graph).of.back(), kLength - 2);
}

}  // namespace
}  // namespace dgcx::cli
