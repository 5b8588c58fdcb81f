// What the name of a block's type, and any debug information, say of the words in it.
#pragma once

#include "cli/heap/graph.h"

namespace dgcx::cli {

class Layouts {
 public:
  explicit Layouts(Graph& graph);

  // A class or a struct of the program's own, or the entry of a table.
  bool is_named(uint32_t type) const { return kinds_[type] == Kind::kNamed; }
  // What an associative array's variable points at.
  bool is_table(uint32_t type) const { return kinds_[type] == Kind::kTable; }

  // A number that is the same for this word in all such blocks, and in each element of an array.
  // Nothing if the words cannot be told apart.
  std::optional<uint32_t> field_of(const GraphBlock& block, uint32_t word);
  // ".owner", "[].owner" or empty.
  std::string name_of(const GraphBlock& block, uint32_t word);

 private:
  enum class Kind : uint8_t { kNamed, kArray, kTable, kUntyped };

  const std::optional<Aggregate>& aggregate_of(uint32_t type);

  Graph& graph_;
  std::vector<Kind> kinds_;
  std::vector<std::optional<std::optional<Aggregate>>> aggregates_;  // Once they are looked for.
};

}  // namespace dgcx::cli
