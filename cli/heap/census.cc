#include "cli/heap/census.h"

#include <algorithm>

#include "cli/show/figures.h"
#include "cli/show/table.h"

namespace dgcx::cli {
namespace {

Tally total_of(const Graph& graph) {
  Tally total;
  for (const GraphBlock& block : graph.blocks) total.add(block);
  return total;
}

}  // namespace

std::string Tally::describe() const {
  return show_bytes(bytes) + " in " + show_count(blocks, "block");
}

std::vector<Tally> ranked(std::vector<Tally> tallies) {
  for (uint32_t i = 0; i < tallies.size(); ++i) tallies[i].index = i;
  std::erase_if(tallies, [](const Tally& tally) { return tally.blocks == 0; });
  std::ranges::stable_sort(tallies, std::greater(), &Tally::bytes);
  return tallies;
}

std::vector<Tally> rank_types(const Graph& graph) {
  std::vector<Tally> types(graph.types.size());
  for (const GraphBlock& block : graph.blocks) types[block.type].add(block);
  return ranked(types);
}

std::string describe_heap(const Graph& graph) {
  std::string text = graph.origin.name() + " has " + total_of(graph).describe() + " live\n";
  if (!graph.is_whole)
    text += "The snapshot is cut off, so this is only the part nearest to the roots.\n";
  if (!graph.has_types)
    text += "Types are known only if the program starts with DGCX_OPTS=snapshots=1.\n";
  return text;
}

std::string describe_types(const Graph& graph, size_t top) {
  const std::vector<Tally> types = rank_types(graph);
  if (types.empty()) return {};
  const Tally total = total_of(graph);
  std::vector<Row> rows{{"Bytes", "Share", "Blocks", "Type"}};
  for (const Tally& type : std::span(types).first(std::min(top, types.size()))) {
    rows.push_back({show_bytes(type.bytes), show_share(type.bytes, total.bytes),
                    show_count(type.blocks), graph.types[type.index]});
  }
  return "\n" + show_table(rows, "rrrn") + show_rest(types.size(), top, "type", "  ");
}

}  // namespace dgcx::cli
