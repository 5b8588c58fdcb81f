// Sorts the blocks of a snapshot by the way in which the roots lead to them.
//
// A breadth-first search from all roots at once gives each block its nearest root. Stacks are
// searched from only afterwards, since a passing or stale pointer there would hide the global that
// is to blame. Blocks then share a *path* if the search came to them through the same fields of the
// same types. The elements of an array count as one field, and a step that leads back to a type
// that is on the path already, as in a list or a tree, counts for nothing.
#pragma once

#include "cli/heap/census.h"
#include "cli/heap/layouts.h"

namespace dgcx::cli {

inline constexpr uint32_t kNone = UINT32_MAX;

using PathIndex = uint32_t;

struct Path {
  PathIndex parent;  // Or kNone. It comes earlier in the list.
  uint32_t root;
  uint32_t field;  // In words, or kNone if that is of no account.
  uint32_t type;   // kNone for the buckets of an associative array, whose size keeps changing.
  BlockIndex nearest;
  Tally own;
};

class Paths {
 public:
  explicit Paths(Graph& graph);

  const Graph& graph() const { return graph_; }
  const std::vector<Path>& all() const { return paths_; }
  PathIndex path_of(BlockIndex block) const { return arrivals_[block].path; }
  bool is_held_by_stack_alone(BlockIndex block) const {
    return graph_.roots[paths_[path_of(block)].root].is_stack;
  }
  // Whether the program knows nothing of its blocks.
  bool is_inside_table(const Path& path) const;

  // A row for each step from the root to this block.
  std::string describe_way_to(BlockIndex last);
  // What points at its blocks: a root, or a type and its field.
  std::string describe_holder(const Path& path);

 private:
  // How the search came to a block.
  struct Arrival {
    PathIndex path = kNone;
    BlockIndex parent = kNone;
    uint32_t word = 0;
  };

  using Step = std::tuple<PathIndex, uint32_t, uint32_t, uint32_t>;  // The start of a Path.

  PathIndex path_for(uint32_t root, BlockIndex parent, Reference reference);
  PathIndex add_path(Path path);
  bool repeats(const Path& earlier, const Path& step) const;

  const Graph& graph_;
  Layouts layouts_;
  std::vector<Arrival> arrivals_;
  std::vector<Path> paths_;
  std::map<Step, PathIndex> steps_;
};

}  // namespace dgcx::cli
