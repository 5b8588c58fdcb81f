#include "cli/symbols/source_map.h"

#include <dwarf.h>

#include <algorithm>

#include "cli/symbols/entries.h"

namespace dgcx::cli {
namespace {

std::string symbol_of(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* text = dwarf_formstring(dwarf_attr_integrate(&function, name, &attribute)))
      return text;
  }
  return {};
}

// Outermost first.
void find_inlined_calls(Dwarf_Die scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  for_each_child(scope, [&](Dwarf_Die child) {
    if (dwarf_tag(&child) == DW_TAG_subprogram || dwarf_haspc(&child, address) != 1) return;
    if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) calls.push_back(child);
    find_inlined_calls(child, address, calls);
  });
}

}  // namespace

SourceMap::SourceMap(Dwarf* dwarf) {
  for_each_unit(dwarf, [&](Dwarf_Die unit) { add(units_, unit); });
}

void SourceMap::add(Ranges& ranges, Dwarf_Die die) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
    // The linker leaves 0 or 1 for code that it has dropped.
    if (begin > 1 && begin < end) ranges.emplace(begin, Range{end, die});
  }
}

void SourceMap::add_functions(Ranges& ranges, Dwarf_Die parent) {
  for_each_child(parent, [&](Dwarf_Die child) {
    if (dwarf_tag(&child) == DW_TAG_subprogram) add(ranges, child);
    add_functions(ranges, child);
  });
}

Dwarf_Die* SourceMap::find(Ranges& ranges, Dwarf_Addr address) {
  auto after = ranges.upper_bound(address);
  return after != ranges.begin() && address < (--after)->second.end ? &after->second.die : nullptr;
}

std::vector<SourceFrame> SourceMap::frames_at(Dwarf_Addr address) {
  Dwarf_Die* unit = find(units_, address);
  if (unit == nullptr) return {};
  const auto [known, is_new] = functions_.try_emplace(unit->cu);
  if (is_new) add_functions(known->second, *unit);

  SourceFrame frame;
  if (Dwarf_Line* line = dwarf_getsrc_die(unit, address)) {
    frame.file = text_or_empty(dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &frame.line);
  }
  Dwarf_Die* function = find(known->second, address);
  if (function == nullptr) return {frame};

  std::vector<Dwarf_Die> calls;
  find_inlined_calls(*function, address, calls);
  std::ranges::reverse(calls);
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(unit, &files, nullptr);
  std::vector<SourceFrame> frames;
  for (Dwarf_Die& call : calls) {
    frames.push_back({symbol_of(call), frame.file, frame.line});
    frame.file =
        text_or_empty(dwarf_filesrc(files, number_in(call, DW_AT_call_file), nullptr, nullptr));
    frame.line = static_cast<int>(number_in(call, DW_AT_call_line));
  }
  frames.push_back({symbol_of(*function), frame.file, frame.line});
  return frames;
}

}  // namespace dgcx::cli
