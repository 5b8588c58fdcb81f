#include "cli/heap/paths.h"

#include <algorithm>

#include "base/math.h"
#include "cli/show/figures.h"
#include "cli/show/progress.h"
#include "cli/show/table.h"

namespace dgcx::cli {

Paths::Paths(Graph& graph) : graph_(graph), layouts_(graph), arrivals_(graph.blocks.size()) {
  std::vector<BlockIndex> order;
  order.reserve(graph.blocks.size());
  const auto follow = [&](std::span<const Reference> references, uint32_t root, BlockIndex parent) {
    for (const Reference reference : references) {
      if (arrivals_[reference.target].path != kNone) continue;
      const PathIndex path = path_for(root, parent, reference);
      arrivals_[reference.target] = {path, parent, reference.word};
      paths_[path].own.add(graph.blocks[reference.target]);
      order.push_back(reference.target);
    }
  };
  Progress progress("Following references", graph.blocks.size());
  size_t next = 0;
  for (const bool from_stacks : {false, true}) {
    for (uint32_t root = 0; root < graph.roots.size(); ++root) {
      if (graph.roots[root].is_stack == from_stacks)
        follow(graph.roots[root].references, root, kNone);
    }
    for (; next < order.size(); progress.update(++next))
      follow(graph.references_of(order[next]), paths_[path_of(order[next])].root, order[next]);
  }
}

PathIndex Paths::path_for(uint32_t root, BlockIndex parent, Reference reference) {
  constexpr uint32_t kMostFieldsOfRoot = 32;
  Path step{kNone, root, kNone, graph_.blocks[reference.target].type, reference.target, {}};
  if (parent == kNone) {
    const Root& holder = graph_.roots[root];
    if (!holder.is_stack && holder.references.back().word < kMostFieldsOfRoot)
      step.field = reference.word;
  } else {
    step.parent = path_of(parent);
    const uint32_t holder = paths_[step.parent].type;
    if (holder != kNone) {
      step.field = layouts_.field_of(graph_.blocks[parent], reference.word).value_or(kNone);
      if (layouts_.is_table(holder) && !layouts_.is_named(step.type)) step.type = kNone;
    }
  }
  const Step key{step.parent, step.root, step.field, step.type};
  const auto known = steps_.find(key);
  return known != steps_.end() ? known->second : steps_[key] = add_path(step);
}

// Many types that refer to each other, as in a syntax tree, have paths without number.
PathIndex Paths::add_path(Path path) {
  constexpr size_t kMostPaths = 100'000;
  constexpr size_t kLongest = 64;
  size_t length = 0;
  for (PathIndex earlier = path.parent; earlier != kNone; earlier = paths_[earlier].parent) {
    if (repeats(paths_[earlier], path)) return earlier;
    ++length;
  }
  if (length >= kLongest || paths_.size() >= kMostPaths) {
    path.parent = path.field = kNone;
    const auto [known, is_new] =
        steps_.try_emplace({kNone, path.root, kNone, path.type}, paths_.size());
    if (!is_new) return known->second;
  }
  paths_.push_back(path);
  return paths_.size() - 1;
}

// Unrelated fields hold the same kinds of container, so for those the whole step must be the same.
bool Paths::repeats(const Path& earlier, const Path& step) const {
  if (earlier.type != step.type || step.type == kNone) return false;
  if (layouts_.is_named(step.type) || &earlier == &paths_[step.parent]) return true;
  return earlier.parent != kNone && earlier.field == step.field &&
         paths_[earlier.parent].type == paths_[step.parent].type;
}

bool Paths::is_inside_table(const Path& path) const {
  return path.type == kNone || (path.parent != kNone && paths_[path.parent].type == kNone);
}

std::string Paths::describe_way_to(BlockIndex last) {
  constexpr size_t kMostRows = 30;
  std::vector<BlockIndex> way;
  for (BlockIndex block = last; block != kNone; block = arrivals_[block].parent)
    way.push_back(block);
  std::ranges::reverse(way);
  std::vector<Row> rows;
  for (auto step = way.begin(); step != way.end();) {
    const GraphBlock& block = graph_.blocks[*step];
    const auto [path, parent, word] = arrivals_[*step];
    const auto other = std::find_if(
        step, way.end(), [&](BlockIndex next) { return graph_.blocks[next].type != block.type; });
    const std::string field = parent == kNone ? "" : layouts_.name_of(graph_.blocks[parent], word);
    rows.push_back(
        {field + (field.empty() ? "+" : " +") + std::to_string(uint64_t{word} * kWordSize), "->",
         graph_.types[block.type] + ", " + show_bytes(block.size) + " at " +
             show_address(block.address)});
    if (other - ++step < 3) continue;
    rows.push_back({"", "->", "a chain of " + show_count(other - step) + " more of these"});
    step = other;
  }
  if (rows.size() > kMostRows) {
    const std::string left_out = show_count(rows.size() - kMostRows + 1, "more step");
    *rows.erase(rows.begin() + kMostRows / 2, rows.end() - kMostRows / 2) = {"", "->", left_out};
  }
  return show_table(rows, "rln");
}

std::string Paths::describe_holder(const Path& path) {
  const auto [own, parent, word] = arrivals_[path.nearest];
  if (parent == kNone) return graph_.roots[path.root].describe();
  const GraphBlock& holder = graph_.blocks[parent];
  const Path& above = paths_[path_of(parent)];
  // Arrays and tables go by what holds them.
  if (&above < &path && (is_inside_table(above) || !layouts_.is_named(holder.type)))
    return describe_holder(above);
  const std::string field = layouts_.name_of(holder, word);
  return graph_.types[holder.type] +
         (field.empty() ? " +" + std::to_string(uint64_t{word} * kWordSize) : field);
}

}  // namespace dgcx::cli
