#include "arch/linux/mappings.h"

#include <charconv>

#include "base/lines.h"
#include "base/text.h"

namespace dgcx::arch {
namespace {

uintptr_t address_in(std::string_view text) {
  uintptr_t address = 0;
  std::from_chars(text.data(), text.data() + text.size(), address, 16);
  return address;
}

}  // namespace

bool for_each_mapping(FunctionRef<bool(const Mapping&)> visit) {
  // "begin-end permissions offset device inode   name"
  return for_each_line_while("/proc/thread-self", "maps", [&](std::string_view line) {
    Mapping mapping{};
    mapping.range.begin = address_in(take_until(line, "-"));
    mapping.range.end = address_in(take_until(line, " "));
    mapping.is_private = take_until(line, " ").find('p') != std::string_view::npos;
    for (int field = 0; field < 3; ++field) take_until(line, " ");
    mapping.name = trim(line);
    return visit(mapping);
  });
}

std::optional<Range> private_mappings_around(Range range) {
  Range found{range.begin, range.begin};
  for_each_mapping([&](const Mapping& mapping) {
    if (mapping.range.end <= found.end) return true;
    if (mapping.range.begin > found.end || !mapping.is_private) return false;
    found = {std::min(found.begin, mapping.range.begin), mapping.range.end};
    return found.end < range.end;
  });
  if (found.end < range.end) return {};
  return found;
}

}  // namespace dgcx::arch
