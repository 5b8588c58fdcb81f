// Walks over the entries of debug information.
#pragma once

#include <elfutils/libdw.h>

#include <string>

namespace dgcx::cli {

// Null has none.
template <typename Visit>
void for_each_unit(Dwarf* dwarf, Visit visit) {
  Dwarf_Die die;
  for (Dwarf_CU* unit = nullptr;
       dwarf != nullptr &&
       dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    visit(die);
  }
}

template <typename Visit>
void for_each_child(Dwarf_Die parent, Visit visit) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child))
    visit(child);
}

inline std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

// 0 if it has none.
inline Dwarf_Word number_in(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
  return number;
}

}  // namespace dgcx::cli
