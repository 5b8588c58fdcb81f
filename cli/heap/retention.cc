// A breadth-first search from all roots at once gives each block its nearest root. Stacks are
// searched from only afterwards, since a passing or stale pointer there would hide the global that
// is to blame.

#include "cli/heap/retention.h"

#include <algorithm>

#include "base/math.h"
#include "base/text.h"
#include "cli/heap/census.h"
#include "cli/show/figures.h"
#include "cli/show/printable.h"
#include "cli/show/progress.h"
#include "cli/show/table.h"

namespace dgcx::cli {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

// How the search came to a block.
struct Arrival {
  uint32_t root = kNone;
  BlockIndex parent = kNone;
  uint32_t word = 0;
};

struct Search {
  std::vector<Arrival> arrivals;
  std::vector<BlockIndex> order;  // Nearest first.
};

Search search_from_roots(const Graph& graph) {
  Search search{std::vector<Arrival>(graph.blocks.size()), {}};
  search.order.reserve(graph.blocks.size());
  const auto follow = [&](std::span<const Reference> references, uint32_t root, BlockIndex parent) {
    for (const auto [word, target] : references) {
      if (search.arrivals[target].root != kNone) continue;
      search.arrivals[target] = {root, parent, word};
      search.order.push_back(target);
    }
  };
  Progress progress("Following references", graph.blocks.size());
  size_t next = 0;
  for (const bool from_stacks : {false, true}) {
    for (uint32_t root = 0; root < graph.roots.size(); ++root) {
      if (graph.roots[root].is_stack == from_stacks)
        follow(graph.roots[root].references, root, kNone);
    }
    for (; next < search.order.size(); progress.update(++next)) {
      const BlockIndex block = search.order[next];
      follow(graph.references_of(block), search.arrivals[block].root, block);
    }
  }
  return search;
}

std::string without_spaces(std::string_view text) {
  std::string packed(text);
  std::erase(packed, ' ');
  return packed;
}

// "app.Box!(std.json.JSONValue).Box[]" becomes "Box!(JSONValue)[]".
std::string without_modules(std::string_view name) {
  std::string bare;
  size_t word_start = 0;
  bool repeats_template = false;
  for (const char byte : name) {
    if (byte == '.') {
      repeats_template = bare.ends_with(')');
      bare.resize(word_start);
    } else if (std::string_view("()[]*,! ").find(byte) != std::string_view::npos) {
      word_start = (bare += byte).size();
      repeats_template = false;
    } else if (!repeats_template) {
      bare += byte;
    }
  }
  return bare;
}

// Tries ever looser readings of the name, and stops at the first that fits any type.
std::vector<Tally> types_named(const Graph& graph, std::string_view typed) {
  const std::string wanted = without_spaces(trim(typed));
  const auto ends_in_wanted = [&](const std::string& name) { return name.ends_with("." + wanted); };
  const std::function<bool(const std::string&)> readings[] = {
      [&](const std::string& name) { return without_spaces(name) == wanted; },
      [&](const std::string& name) {
        return ends_in_wanted(name) || without_spaces(without_modules(name)) == wanted;
      },
      [&](const std::string& name) {
        const std::string bare = without_modules(name);
        return same_word(name, wanted) || same_word(bare, wanted) || bare == wanted + "[]" ||
               ((wanted == "untyped" || wanted == "(untyped)") && name.starts_with("(untyped")) ||
               (wanted == "string" && (bare == "char[]" || bare == "immutable(char)[]"));
      }};
  const std::vector<Tally> all = rank_types(graph);
  std::vector<Tally> found;
  for (const auto& fits : readings) {
    std::ranges::copy_if(all, std::back_inserter(found),
                         [&](const Tally& type) { return fits(graph.types[type.index]); });
    if (!found.empty()) return found;
  }
  std::ranges::copy_if(all, std::back_inserter(found), [&](const Tally& type) {
    return graph.types[type.index].find(wanted) != std::string::npos;
  });
  std::string text = "no live block has the type '" + printable(typed) + "'";
  const std::span<const Tally> hints = found.empty() ? all : found;
  if (!hints.empty()) text += found.empty() ? ". The largest are:" : ". Similar ones are:";
  for (const Tally& hint : hints.first(std::min<size_t>(hints.size(), 5)))
    text += "\n  " + printable(graph.types[hint.index]);
  throw Failure(kUsageStatus, text);
}

std::string describe_path(const Graph& graph, const Search& search, BlockIndex last) {
  constexpr size_t kMostRows = 30;
  std::vector<BlockIndex> path;
  for (BlockIndex block = last; block != kNone; block = search.arrivals[block].parent)
    path.push_back(block);
  std::ranges::reverse(path);
  std::vector<Row> rows;
  for (auto step = path.begin(); step != path.end();) {
    const GraphBlock& block = graph.blocks[*step];
    const auto other = std::find_if(
        step, path.end(), [&](BlockIndex next) { return graph.blocks[next].type != block.type; });
    rows.push_back({"+" + std::to_string(uint64_t{search.arrivals[*step].word} * kWordSize), "->",
                    graph.types[block.type] + ", " + show_bytes(block.size) + " at " +
                        show_address(block.address)});
    if (other - ++step < 3) continue;
    rows.push_back({"", "->", "a chain of " + show_count(other - step) + " more of these"});
    step = other;
  }
  if (rows.size() > kMostRows) {
    const std::string left_out = show_count(rows.size() - kMostRows + 1, "more step");
    *rows.erase(rows.begin() + kMostRows / 2, rows.end() - kMostRows / 2) = {"", "->", left_out};
  }
  return show_table(rows, "rll");
}

std::string explain(const Graph& graph, const Search& search, const Tally& type, size_t top) {
  std::vector<Tally> held(graph.roots.size());
  std::vector<BlockIndex> nearest(graph.roots.size(), kNone);
  for (const BlockIndex block : search.order) {
    if (graph.blocks[block].type != type.index) continue;
    const uint32_t root = search.arrivals[block].root;
    held[root].add(graph.blocks[block]);
    if (nearest[root] == kNone) nearest[root] = block;
  }
  held = ranked(held);
  std::string text = "\n" + printable(graph.types[type.index]) + ": " + type.describe() + "\n";
  for (const Tally& share : std::span(held).first(std::min(top, held.size()))) {
    text += "\n" + share.describe() + ", held by " + printable(graph.roots[share.index].name) +
            "\n" + describe_path(graph, search, nearest[share.index]);
  }
  return held.size() > top ? text + "\nand " + show_count(held.size() - top, "more root") + "\n"
                           : text;
}

}  // namespace

std::string explain_retention(const Graph& graph, std::string_view type, size_t top) {
  const std::vector<Tally> types = types_named(graph, type);
  const Search search = search_from_roots(graph);
  std::string text;
  for (const Tally& each : std::span(types).first(std::min(top, types.size())))
    text += explain(graph, search, each, top);
  return types.size() > top ? text + "\nand " + show_count(types.size() - top, "more type") + "\n"
                            : text;
}

}  // namespace dgcx::cli
