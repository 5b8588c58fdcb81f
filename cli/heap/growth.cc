#include "cli/heap/growth.h"

#include <algorithm>

#include "cli/show/figures.h"
#include "cli/show/printable.h"

namespace dgcx::cli {
namespace {

// Gives the paths of any snapshots numbers, by their names.
class PathNumbers {
 public:
  std::vector<uint32_t> of_all(const Paths& paths) {
    const Graph& graph = paths.graph();
    std::vector<uint32_t> numbers;
    for (const Path& path : paths.all()) {
      // An untyped block goes by its size, which changes as it grows.
      const std::string type = path.type == kNone || graph.types[path.type].starts_with("(untyped")
                                   ? ""
                                   : graph.types[path.type];
      const Key key = path.parent == kNone
                          ? Key{kNone, graph.roots[path.root].kind, path.field, type}
                          : Key{numbers[path.parent], "", path.field, type};
      numbers.push_back(known_.try_emplace(key, known_.size()).first->second);
    }
    return numbers;
  }

  size_t size() const { return known_.size(); }

 private:
  using Key = std::tuple<uint32_t, std::string, uint32_t, std::string>;

  std::map<Key, uint32_t> known_;
};

struct Change {
  Tally before;
  Tally after;
  const Path* path = nullptr;

  int64_t bytes() const { return static_cast<int64_t>(after.bytes - before.bytes); }
};

void add(Tally& sum, const Tally& more) {
  sum.bytes += more.bytes;
  sum.blocks += more.blocks;
}

}  // namespace

std::string describe_growth(const Paths& before, Paths& after, size_t top) {
  PathNumbers numbers;
  const std::vector<uint32_t> old_numbers = numbers.of_all(before);
  const std::vector<uint32_t> new_numbers = numbers.of_all(after);
  std::vector<Change> changes(numbers.size());
  for (size_t i = 0; i < old_numbers.size(); ++i)
    add(changes[old_numbers[i]].before, before.all()[i].own);
  for (size_t i = 0; i < new_numbers.size(); ++i) {
    Change& change = changes[new_numbers[i]];
    add(change.after, after.all()[i].own);
    change.path = &after.all()[i];
  }
  int64_t grown = 0;
  int64_t shrunk = 0;
  for (const Change& change : changes)
    (change.bytes() > 0 ? grown : shrunk) += std::abs(change.bytes());
  std::erase_if(changes, [&](const Change& change) { return change.bytes() <= grown / 200; });
  std::ranges::stable_sort(changes, std::greater(), &Change::bytes);

  const Graph& graph = after.graph();
  std::string text = "Since the earlier snapshot, some paths have grown by " + show_bytes(grown) +
                     " and others shrunk by " + show_bytes(shrunk) + "\n";
  for (const Change& change : std::span(changes).first(std::min(top, changes.size()))) {
    const Path& path = *change.path;
    text += "\n+" + show_bytes(change.bytes()) + " of " +
            printable(graph.types[graph.blocks[path.nearest].type]) + ", from " +
            show_count(change.before.blocks) + " to " + show_count(change.after.blocks, "block") +
            ", held by " + printable(graph.roots[path.root].describe()) + "\n" +
            after.describe_way_to(path.nearest);
  }
  return text + show_rest(changes.size(), top, "path", "\n");
}

}  // namespace dgcx::cli
