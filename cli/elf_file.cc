#include "cli/elf_file.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace dgcx::cli {
namespace {

// The part of the range that exists.
std::string_view part(std::string_view bytes, uint64_t offset, uint64_t size) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()), size);
}

template <typename T>
std::vector<T> table(std::string_view bytes, uint64_t offset, uint64_t count) {
  const std::string_view held = part(bytes, offset, count * sizeof(T));
  std::vector<T> items(held.size() / sizeof(T));
  std::copy_n(held.data(), items.size() * sizeof(T), reinterpret_cast<char*>(items.data()));
  return items;
}

std::string name_at(std::string_view strings, uint64_t offset) {
  constexpr size_t kLongestName = 256;  // Longer than any that dgcx looks for.
  const std::string_view rest = part(strings, offset, kLongestName);
  return std::string(rest.substr(0, rest.find('\0')));
}

template <typename Header, typename Segment, typename Section, typename Symbol>
std::optional<ElfFile> parse_as(std::string_view bytes) {
  const std::vector<Header> headers = table<Header>(bytes, 0, 1);
  if (headers.empty()) return {};
  const Header& header = headers.front();
  ElfFile file;
  file.machine = header.e_machine;
  file.is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
  file.has_interpreter =
      std::ranges::any_of(table<Segment>(bytes, header.e_phoff, header.e_phnum),
                          [](const Segment& segment) { return segment.p_type == PT_INTERP; });

  const std::vector<Section> sections = table<Section>(bytes, header.e_shoff, header.e_shnum);
  const auto contents_of = [&](size_t index) {
    return index < sections.size() ? part(bytes, sections[index].sh_offset, sections[index].sh_size)
                                   : "";
  };
  for (const Section& section : sections)
    file.sections.insert(name_at(contents_of(header.e_shstrndx), section.sh_name));

  const auto dynamic = std::ranges::find(sections, SHT_DYNSYM, &Section::sh_type);
  if (dynamic == sections.end()) return file;
  for (const Symbol& symbol :
       table<Symbol>(bytes, dynamic->sh_offset, dynamic->sh_size / sizeof(Symbol))) {
    NameSet& names = symbol.st_shndx == SHN_UNDEF ? file.imports : file.exports;
    names.insert(name_at(contents_of(dynamic->sh_link), symbol.st_name));
  }
  return file;
}

}  // namespace

std::optional<ElfFile> parse_elf(std::string_view bytes) {
  if (!bytes.starts_with(ELFMAG) || bytes.size() < EI_NIDENT) return {};
  return bytes[EI_CLASS] == ELFCLASS64
             ? parse_as<Elf64_Ehdr, Elf64_Phdr, Elf64_Shdr, Elf64_Sym>(bytes)
             : parse_as<Elf32_Ehdr, Elf32_Phdr, Elf32_Shdr, Elf32_Sym>(bytes);
}

}  // namespace dgcx::cli
