#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace dgcx::cli {

using NameSet = std::set<std::string, std::less<>>;

// What `dgcx run` needs to know about an executable.
struct ElfFile {
  uint16_t machine = 0;
  bool is_64_bit = false;
  bool has_interpreter = false;
  NameSet sections;
  NameSet exports;
  NameSet imports;
};

// None if `bytes` is not ELF. A damaged file gives what can be read of it.
std::optional<ElfFile> parse_elf(std::string_view bytes);

}  // namespace dgcx::cli
