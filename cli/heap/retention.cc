#include "cli/heap/retention.h"

#include <algorithm>

#include "base/text.h"
#include "cli/heap/holders.h"
#include "cli/show/figures.h"
#include "cli/show/printable.h"

namespace dgcx::cli {
namespace {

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

std::string explain(Paths& paths, const Tally& type, size_t top) {
  const Graph& graph = paths.graph();
  std::vector<Tally> held(paths.all().size());
  std::vector<BlockIndex> nearest(held.size(), kNone);
  for (BlockIndex block = 0; block < graph.blocks.size(); ++block) {
    if (graph.blocks[block].type != type.index) continue;
    const PathIndex path = paths.path_of(block);
    held[path].add(graph.blocks[block]);
    // The buckets of tables share a path whatever their types.
    if (nearest[path] == kNone || block == paths.all()[path].nearest) nearest[path] = block;
  }
  held = ranked(held);
  std::string text = "\n" + printable(graph.types[type.index]) + ": " + type.describe() + "\n";
  for (const Tally& share : std::span(held).first(std::min(top, held.size()))) {
    text += "\n" + share.describe() + ", held by " +
            printable(graph.roots[paths.all()[share.index].root].describe()) + "\n" +
            paths.describe_way_to(nearest[share.index]);
  }
  text += show_rest(held.size(), top, "path", "\n");
  return text + describe_holders(paths, type.index, 2 * top);
}

}  // namespace

std::string explain_retention(Graph& graph, std::string_view type, size_t top) {
  const std::vector<Tally> types = types_named(graph, type);
  Paths paths(graph);
  std::string text;
  for (const Tally& each : std::span(types).first(std::min(top, types.size())))
    text += explain(paths, each, top);
  return text + show_rest(types.size(), top, "type", "\n");
}

}  // namespace dgcx::cli
