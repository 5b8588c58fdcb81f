#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <string>
#include <vector>

namespace dgcx::cli {

struct SourceFrame {
  std::string symbol;  // Mangled, or empty.
  std::string file;    // Empty without debug information.
  int line = 0;
};

// From code addresses to places in the source. libdw's own lookups will not do: they need
// .debug_aranges, which LDC leaves out, and do not look inside a D module's entry.
class SourceMap {
 public:
  // Null for a file without debug information.
  explicit SourceMap(Dwarf* dwarf);

  // The innermost inlined function first. Empty for an unknown address.
  std::vector<SourceFrame> frames_at(Dwarf_Addr address);

 private:
  struct Range {
    Dwarf_Addr end;
    Dwarf_Die die;
  };
  using Ranges = std::map<Dwarf_Addr, Range>;

  static void add(Ranges& ranges, Dwarf_Die die);
  static void add_functions(Ranges& ranges, Dwarf_Die parent);
  static Dwarf_Die* find(Ranges& ranges, Dwarf_Addr address);

  Ranges units_;
  std::map<const Dwarf_CU*, Ranges> functions_;
};

}  // namespace dgcx::cli
