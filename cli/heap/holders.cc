#include "cli/heap/holders.h"

#include <algorithm>
#include <utility>

#include "cli/heap/dominators.h"
#include "cli/show/figures.h"
#include "cli/show/table.h"

namespace dgcx::cli {
namespace {

// The nodes are the start, the roots, and then the blocks. A stack's pointer to what a global holds
// is left out, since it may be stale.
Digraph as_digraph(const Paths& paths) {
  const Graph& graph = paths.graph();
  Digraph nodes;
  const auto add_node = [&](std::span<const Reference> references, bool is_of_stack) {
    for (const auto [word, target] : references) {
      if (!is_of_stack || paths.is_held_by_stack_alone(target))
        nodes.targets.push_back(1 + graph.roots.size() + target);
    }
    nodes.end_node();
  };
  for (uint32_t root = 1; root <= graph.roots.size(); ++root) nodes.targets.push_back(root);
  nodes.end_node();
  for (const Root& root : graph.roots) add_node(root.references, root.is_stack);
  for (BlockIndex block = 0; block < graph.blocks.size(); ++block)
    add_node(graph.references_of(block), paths.is_held_by_stack_alone(block));
  return nodes;
}

struct Retained {
  std::vector<uint64_t> by_root;
  std::vector<uint64_t> by_path;
  uint64_t total;
};

Retained measure(const Paths& paths, std::optional<uint32_t> type) {
  const Graph& graph = paths.graph();
  const uint32_t first_block = 1 + graph.roots.size();
  const auto [dominator, order] = find_dominators(as_digraph(paths));
  std::vector<uint64_t> bytes(order.size());
  std::vector<uint32_t> first_child(order.size(), kNone);
  std::vector<uint32_t> sibling(order.size());
  for (auto node = order.rbegin(); *node != 0; ++node) {
    if (*node >= first_block) {
      const GraphBlock& block = graph.blocks[*node - first_block];
      if (!type || block.type == *type) bytes[*node] += block.size;
    }
    bytes[dominator[*node]] += bytes[*node];
    sibling[*node] = std::exchange(first_child[dominator[*node]], *node);
  }
  Retained retained{{bytes.begin() + 1, bytes.begin() + first_block},
                    std::vector<uint64_t>(paths.all().size()),
                    bytes[0]};
  // Walks the tree, so that a block below another of its path is not counted again.
  std::vector<uint32_t> above(paths.all().size());
  for (uint32_t node = 0; node != 0 || first_child[0] != kNone;) {
    if (const uint32_t child = first_child[node]; child != kNone) {
      first_child[node] = sibling[child];
      node = child;
      if (node >= first_block && above[paths.path_of(node - first_block)]++ == 0)
        retained.by_path[paths.path_of(node - first_block)] += bytes[node];
    } else {
      if (node >= first_block) --above[paths.path_of(node - first_block)];
      node = dominator[node];
    }
  }
  return retained;
}

}  // namespace

std::string describe_holders(Paths& paths, std::optional<uint32_t> type, size_t top) {
  const Graph& graph = paths.graph();
  const Retained retained = measure(paths, type);
  struct Holder {
    uint64_t bytes;
    const Root* root;
    const Path* path;
  };
  std::vector<Holder> holders;
  for (size_t root = 0; root < graph.roots.size(); ++root)
    holders.push_back({retained.by_root[root], &graph.roots[root], nullptr});
  for (size_t index = 0; const Path& path : paths.all()) {
    const uint64_t bytes = retained.by_path[index++];
    // What only retains itself holds nothing.
    if (!paths.is_inside_table(path) && bytes > (!type || path.type == *type ? path.own.bytes : 0))
      holders.push_back({bytes, nullptr, &path});
  }
  std::erase_if(holders,
                [&](const Holder& holder) { return holder.bytes <= retained.total / 200; });
  std::ranges::stable_sort(holders, std::greater(), &Holder::bytes);
  if (holders.empty()) return {};
  std::vector<Row> rows{{"Retained", "Share", "Holder"}};
  for (const auto& [bytes, root, path] : std::span(holders).first(std::min(top, holders.size()))) {
    rows.push_back({show_bytes(bytes), show_share(bytes, retained.total),
                    root != nullptr
                        ? root->describe()
                        : (path->own.blocks > 1 ? show_count(path->own.blocks) + " of " : "") +
                              graph.types[path->type] + " in " + paths.describe_holder(*path)});
  }
  return "\n" + show_table(rows, "rrn");
}

}  // namespace dgcx::cli
