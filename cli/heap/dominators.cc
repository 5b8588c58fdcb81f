// The semi-NCA algorithm. It works on the nodes' numbers in a depth-first search, and nothing
// recurses, since a list can be as deep as the heap is large.

#include "cli/heap/dominators.h"

#include <algorithm>
#include <numeric>

namespace dgcx::cli {
namespace {

constexpr uint32_t kUnseen = UINT32_MAX;

struct DepthFirst {
  std::vector<uint32_t> number;  // By node. The other two are by number.
  std::vector<uint32_t> node;
  std::vector<uint32_t> parent;
};

DepthFirst search(const Digraph& graph) {
  DepthFirst found{std::vector(graph.size(), kUnseen), {0}, {0}};
  found.number[0] = 0;
  std::vector<uint64_t> next_edges{0};  // Of the nodes from the start down to `at`.
  for (uint32_t at = 0; !next_edges.empty();) {
    if (next_edges.back() == graph.first_edges[found.node[at] + 1]) {
      next_edges.pop_back();
      at = found.parent[at];
    } else if (const uint32_t target = graph.targets[next_edges.back()++];
               found.number[target] == kUnseen) {
      found.parent.push_back(at);
      at = found.number[target] = found.node.size();
      found.node.push_back(target);
      next_edges.push_back(graph.first_edges[target]);
    }
  }
  return found;
}

Digraph reversed(const Digraph& graph, const std::vector<uint32_t>& number) {
  Digraph back{std::vector<uint64_t>(graph.first_edges.size()),
               std::vector<uint32_t>(graph.targets.size())};
  for (const uint32_t target : graph.targets) ++back.first_edges[number[target]];
  std::partial_sum(back.first_edges.begin(), back.first_edges.end(), back.first_edges.begin());
  for (uint32_t node = 0; node < graph.size(); ++node) {
    for (uint64_t edge = graph.first_edges[node]; edge < graph.first_edges[node + 1]; ++edge)
      back.targets[--back.first_edges[number[graph.targets[edge]]]] = number[node];
  }
  return back;
}

std::vector<uint32_t> semidominators(const Digraph& back, std::vector<uint32_t> ancestor) {
  std::vector<uint32_t> semi(back.size());
  std::vector<uint32_t> least(back.size());  // On the way up to the ancestor.
  std::vector<uint32_t> way;
  for (uint32_t node = back.size() - 1; node != 0; --node) {
    uint32_t best = node;
    for (uint64_t edge = back.first_edges[node]; edge < back.first_edges[node + 1]; ++edge) {
      const uint32_t from = back.targets[edge];
      for (uint32_t at = from; at > node && ancestor[at] > node; at = ancestor[at])
        way.push_back(at);
      for (; !way.empty(); way.pop_back()) {
        least[way.back()] = std::min(least[way.back()], least[ancestor[way.back()]]);
        ancestor[way.back()] = ancestor[ancestor[way.back()]];
      }
      best = std::min(best, from > node ? least[from] : from);
    }
    semi[node] = least[node] = best;
  }
  return semi;
}

}  // namespace

Dominators find_dominators(const Digraph& graph) {
  DepthFirst found = search(graph);
  const std::vector<uint32_t> semi = semidominators(reversed(graph, found.number), found.parent);
  std::vector<uint32_t>& dominator = found.parent;
  Dominators result{std::move(found.number), std::move(found.node)};
  for (uint32_t at = 1; at < graph.size(); ++at) {
    while (dominator[at] > semi[at]) dominator[at] = dominator[dominator[at]];
    result.of[result.order[at]] = result.order[dominator[at]];
  }
  return result;
}

}  // namespace dgcx::cli
