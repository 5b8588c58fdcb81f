#include "cli/symbols/aggregates.h"

#include <dwarf.h>

#include <algorithm>
#include <string_view>

#include "cli/symbols/entries.h"

namespace dgcx::cli {
namespace {

bool is_aggregate(Dwarf_Die& die) {
  return dwarf_tag(&die) == DW_TAG_class_type || dwarf_tag(&die) == DW_TAG_structure_type;
}

// Compilers differ on what qualifies a name, and on how they spell a template's arguments. So this
// drops those: "app.Box!(int).Box" becomes "app.Box.Box".
std::string without_arguments(std::string_view name) {
  std::string bare;
  int depth = 0;
  bool is_in_arguments = false;
  for (const char byte : name) {
    depth += byte == '(' ? 1 : byte == ')' ? -1 : 0;
    is_in_arguments = byte == '!' || (is_in_arguments && (depth != 0 || byte != '.'));
    if (!is_in_arguments) bare += byte;
  }
  return bare;
}

std::string last_part(const std::string& name) { return name.substr(name.rfind('.') + 1); }

}  // namespace

uint64_t Aggregate::size() const {
  Dwarf_Die die = die_;
  return number_in(die, DW_AT_byte_size);
}

// Compilers use either tag for both, but every class has a base.
bool Aggregate::is_class() const {
  Dwarf_Die die = die_;
  bool has_base = false;
  for_each_child(die,
                 [&](Dwarf_Die member) { has_base |= dwarf_tag(&member) == DW_TAG_inheritance; });
  return has_base;
}

std::string Aggregate::field_at(uint64_t offset) const {
  std::string found;
  for_each_child(die_, [&](Dwarf_Die member) {
    const bool is_base = dwarf_tag(&member) == DW_TAG_inheritance;
    const uint64_t start = number_in(member, DW_AT_data_member_location);
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    Dwarf_Word size = 0;
    if (!found.empty() || (!is_base && dwarf_tag(&member) != DW_TAG_member) ||
        dwarf_hasattr(&member, DW_AT_data_member_location) == 0 ||
        dwarf_formref_die(dwarf_attr(&member, DW_AT_type, &attribute), &type) == nullptr ||
        dwarf_peel_type(&type, &type) != 0 || dwarf_aggregate_size(&type, &size) != 0 ||
        offset - start >= size)
      return;
    const std::string inner = is_aggregate(type) ? Aggregate(type).field_at(offset - start) : "";
    // A slice, a delegate and an associative array are described as structs.
    const bool is_built_in = inner == ".ptr" || inner == ".context" || inner == ".object";
    const std::string own = is_base ? "" : text_or_empty(dwarf_diename(&member));
    found = (own.empty() ? "" : "." + own) + (is_built_in && !is_base ? "" : inner);
  });
  return found;
}

Aggregates::Aggregates(Dwarf* dwarf) {
  for_each_unit(dwarf, [&](Dwarf_Die unit) { add_all_in(unit, ""); });
}

void Aggregates::add_all_in(Dwarf_Die parent, const std::string& scope) {
  for_each_child(parent, [&](Dwarf_Die child) {
    if (dwarf_haschildren(&child) <= 0) return;
    const std::string name = without_arguments(text_or_empty(dwarf_diename(&child)));
    if (is_aggregate(child)) by_own_name_.emplace(last_part(name), Entry{scope + name, child});
    add_all_in(child, name.empty() ? scope : scope + name + ".");
  });
}

std::optional<Aggregate> Aggregates::find(const std::string& name) const {
  const std::string wanted = without_arguments(name);
  const auto [first, end] = by_own_name_.equal_range(last_part(wanted));
  const auto likeness = [&](const auto& entry) {
    return std::ranges::mismatch(entry.second.scope, wanted).in2 - wanted.begin();
  };
  if (first == end) return {};
  const auto best = std::ranges::max_element(first, end, {}, likeness);
  const Aggregate found(best->second.die);
  // Each unit may describe the same type, and each instance of a template has the same name.
  const auto differs = [&](const auto& entry) {
    return likeness(entry) == likeness(*best) && Aggregate(entry.second.die).size() != found.size();
  };
  return std::any_of(first, end, differs) ? std::nullopt : std::optional(found);
}

}  // namespace dgcx::cli
