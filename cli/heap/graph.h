// A snapshot, as read from its file.
#pragma once

#include <span>

#include "cli/symbols/modules.h"

namespace dgcx::cli {

using BlockIndex = uint32_t;

struct Reference {
  uint32_t word;  // Its place in the block or root that holds it.
  BlockIndex target;
};

struct GraphBlock {
  uint64_t address;
  uint64_t size;
  uint64_t first_reference;
  uint32_t type;
};

// A variable, a stack or a range.
struct Root {
  std::string name;
  bool is_stack = false;  // Or registers. What these hold may be stale.
  std::vector<Reference> references;
  std::string kind;   // The name, without what may change from one snapshot to the next.
  size_t fibers = 0;  // Whose stacks it stands for.

  std::string describe() const;
};

// Every block in it is reachable from a root, and every reference leads to a block in it.
struct Graph {
  Origin origin;
  bool has_types = false;
  bool is_whole = false;
  uint64_t heap_base = 0;
  Modules modules;
  std::vector<std::string> types;
  std::vector<Root> roots;
  std::vector<GraphBlock> blocks;
  std::vector<Reference> references;

  std::span<const Reference> references_of(BlockIndex block) const {
    const uint64_t end =
        block + 1 < blocks.size() ? blocks[block + 1].first_reference : references.size();
    return {references.data() + blocks[block].first_reference, references.data() + end};
  }
};

Graph read_graph(const std::filesystem::path& path);

}  // namespace dgcx::cli
