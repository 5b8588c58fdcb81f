#include "cli/heap/layouts.h"

#include "base/math.h"

namespace dgcx::cli {

Layouts::Layouts(Graph& graph) : graph_(graph), aggregates_(graph.types.size()) {
  for (const std::string& name : graph.types) {
    const bool is_table = name == "rt.aaA.Impl" || name.starts_with("core.internal.newaa.Impl!");
    const bool is_array = name.ends_with("[]") && !name.starts_with("entry of");
    kinds_.push_back(name.starts_with("(untyped") ? Kind::kUntyped
                     : is_array                   ? Kind::kArray
                     : is_table                   ? Kind::kTable
                                                  : Kind::kNamed);
  }
}

const std::optional<Aggregate>& Layouts::aggregate_of(uint32_t type) {
  auto& known = aggregates_[type];
  if (known) return *known;
  std::optional<Aggregate>& found = known.emplace();
  std::string name = graph_.types[type];
  if (kinds_[type] == Kind::kArray) name.resize(name.size() - 2);
  const bool may_be_one = kinds_[type] != Kind::kUntyped && name.find('.') != std::string::npos &&
                          name.find_last_of("]*") != name.size() - 1;
  for (const Module& module : graph_.modules.all()) {
    // Nearly all D libraries have TLS. The debug information of the others can be large.
    if (may_be_one && !found &&
        (module.tls_size != 0 || &module == &graph_.modules.all().front()) &&
        !module.name().starts_with("libc.so") && !module.name().starts_with("libdgcx"))
      found = graph_.modules.binary_of(module).aggregates().find(name);
  }
  // The elements of an array of objects are references.
  if (found && kinds_[type] == Kind::kArray && found->is_class()) found.reset();
  return found;
}

std::optional<uint32_t> Layouts::field_of(const GraphBlock& block, uint32_t word) {
  constexpr uint64_t kLargestUntyped = 112;  // Closures, mostly.
  constexpr uint64_t kLargestNamed = 2 * kKiB;
  constexpr uint64_t kLeastWithPrefix = 4 * kKiB;
  constexpr uint32_t kPrefixWords = 2;
  if (kinds_[block.type] != Kind::kArray) {
    const uint64_t largest = kinds_[block.type] == Kind::kUntyped ? kLargestUntyped : kLargestNamed;
    return block.size <= largest ? std::optional(word) : std::nullopt;
  }
  const std::optional<Aggregate>& element = aggregate_of(block.type);
  if (!element || element->size() < kWordSize) return {};
  return (word - (block.size >= kLeastWithPrefix ? kPrefixWords : 0)) %
         (element->size() / kWordSize);
}

std::string Layouts::name_of(const GraphBlock& block, uint32_t word) {
  const std::optional<Aggregate>& aggregate = aggregate_of(block.type);
  if (!aggregate) return "";
  if (kinds_[block.type] != Kind::kArray) return aggregate->field_at(uint64_t{word} * kWordSize);
  const std::optional<uint32_t> field = field_of(block, word);
  return field ? "[]" + aggregate->field_at(uint64_t{*field} * kWordSize) : "";
}

}  // namespace dgcx::cli
