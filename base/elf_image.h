// Reads an ELF file that is in memory. It allocates nothing and trusts nothing: whatever lies
// outside the bytes reads as empty.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>

#include "base/function_ref.h"
#include "base/math.h"

namespace dgcx {

class ElfImage {
 public:
  // None if `bytes` is not ELF. Of a 32-bit file, only the header and the sections can be read.
  static std::optional<ElfImage> read(std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  uint16_t machine() const { return header_.e_machine; }
  bool is_64_bit() const { return header_.e_ident[EI_CLASS] == ELFCLASS64; }

  bool has_sections() const { return !section_names().empty(); }
  std::optional<Elf64_Shdr> section_named(std::string_view name) const;
  std::optional<Elf64_Shdr> section_of_type(uint32_t type) const;
  // Empty if there is no such section.
  std::string_view contents(const std::optional<Elf64_Shdr>& section) const;

  std::string_view program_headers() const;
  std::optional<Elf64_Phdr> find_segment(FunctionRef<bool(const Elf64_Phdr&)> matches) const;
  std::string_view contents_of(const Elf64_Phdr& segment) const;

  std::string_view build_id() const;
  bool imports(std::string_view name) const;
  // Whether the loader is asked to look the name up, even if the file defines it.
  bool binds_at_load(std::string_view name) const;

  // Calls visit(const Elf64_Sym&, text) for the table of this type. `text` starts with the symbol's
  // name, and runs on to the end of all names.
  template <typename Visit>
  void for_each_symbol(uint32_t type, Visit visit) const {
    constexpr size_t kLookAhead = 48;
    const std::optional<Elf64_Shdr> table = section_of_type(type);
    if (!table || !is_64_bit()) return;
    const std::string_view names = contents(section(table->sh_link));
    const std::string_view symbols = contents(table);
    for (size_t i = 0; i < symbols.size() / sizeof(Elf64_Sym); ++i) {
      const auto symbol = item<Elf64_Sym>(symbols, i);
      // The names lie in another order. A start of one may straddle two cache lines.
      const uintptr_t ahead =
          address_of(names.data()) + item<Elf64_Sym>(symbols, i + kLookAhead).st_name;
      __builtin_prefetch(pointer_to(ahead));
      __builtin_prefetch(pointer_to(ahead + 23));
      visit(symbol, part(names, symbol.st_name));
    }
  }

  // As much of the range as exists.
  static std::string_view part(std::string_view bytes, uint64_t offset, uint64_t size = SIZE_MAX) {
    bytes.remove_prefix(std::min<uint64_t>(offset, bytes.size()));
    return {bytes.data(), std::min<uint64_t>(size, bytes.size())};
  }

  static std::string_view up_to_zero(std::string_view text) {
    return part(text, 0, text.find('\0'));
  }

  // Zeros if the table is too short.
  template <typename T>
  static T item(std::string_view table, size_t index) {
    T value{};
    if (index < table.size() / sizeof value)
      std::memcpy(&value, table.data() + index * sizeof value, sizeof value);
    return value;
  }

 private:
  std::optional<Elf64_Shdr> section(size_t index) const;
  std::optional<Elf64_Shdr> find_section(FunctionRef<bool(const Elf64_Shdr&)> matches) const;
  std::string_view section_names() const { return contents(section(header_.e_shstrndx)); }
  // 0 if there is none.
  size_t dynamic_symbol_index(std::string_view name, bool must_be_undefined) const;

  std::string_view bytes_;
  Elf64_Ehdr header_{};
};

}  // namespace dgcx
