#include "base/elf_image.h"

#include "base/text.h"

namespace dgcx {
namespace {

bool names(std::string_view text, std::string_view name) {
  return ElfImage::up_to_zero(ElfImage::part(text, 0, name.size() + 1)) == name;
}

}  // namespace

std::optional<ElfImage> ElfImage::read(std::string_view bytes) {
  if (!has_prefix(bytes, ELFMAG) || bytes.size() < sizeof(Elf64_Ehdr)) return {};
  ElfImage image;
  image.bytes_ = bytes;
  image.header_ = item<Elf64_Ehdr>(bytes, 0);
  if (!image.is_64_bit()) {
    const auto narrow = item<Elf32_Ehdr>(bytes, 0);
    image.header_.e_phnum = 0;
    image.header_.e_shoff = narrow.e_shoff;
    image.header_.e_shnum = narrow.e_shnum;
    image.header_.e_shstrndx = narrow.e_shstrndx;
  }
  return image;
}

std::optional<Elf64_Shdr> ElfImage::section(size_t index) const {
  const std::string_view table = part(bytes_, header_.e_shoff);
  const size_t held = table.size() / (is_64_bit() ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
  if (index >= std::min<size_t>(header_.e_shnum, held)) return {};
  if (is_64_bit()) return item<Elf64_Shdr>(table, index);
  const auto narrow = item<Elf32_Shdr>(table, index);
  Elf64_Shdr wide{};
  wide.sh_name = narrow.sh_name;
  wide.sh_type = narrow.sh_type;
  wide.sh_offset = narrow.sh_offset;
  wide.sh_size = narrow.sh_size;
  return wide;
}

std::optional<Elf64_Shdr> ElfImage::find_section(
    FunctionRef<bool(const Elf64_Shdr&)> matches) const {
  for (size_t index = 0; const std::optional<Elf64_Shdr> each = section(index); ++index) {
    if (matches(*each)) return each;
  }
  return {};
}

std::optional<Elf64_Shdr> ElfImage::section_named(std::string_view name) const {
  const std::string_view all = section_names();
  return find_section([&](const Elf64_Shdr& each) { return names(part(all, each.sh_name), name); });
}

std::optional<Elf64_Shdr> ElfImage::section_of_type(uint32_t type) const {
  return find_section([&](const Elf64_Shdr& each) { return each.sh_type == type; });
}

std::string_view ElfImage::contents(const std::optional<Elf64_Shdr>& section) const {
  if (!section || section->sh_type == SHT_NOBITS) return {};
  return part(bytes_, section->sh_offset, section->sh_size);
}

std::string_view ElfImage::program_headers() const {
  return part(bytes_, header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr));
}

std::optional<Elf64_Phdr> ElfImage::find_segment(
    FunctionRef<bool(const Elf64_Phdr&)> matches) const {
  const std::string_view table = program_headers();
  for (size_t index = 0; index < table.size() / sizeof(Elf64_Phdr); ++index) {
    if (const auto each = item<Elf64_Phdr>(table, index); matches(each)) return each;
  }
  return {};
}

std::string_view ElfImage::contents_of(const Elf64_Phdr& segment) const {
  return part(bytes_, segment.p_offset, segment.p_filesz);
}

std::string_view ElfImage::build_id() const {
  const std::string_view note = contents(section_named(".note.gnu.build-id"));
  return part(note, sizeof(Elf64_Nhdr) + sizeof "GNU", item<Elf64_Nhdr>(note, 0).n_descsz);
}

size_t ElfImage::dynamic_symbol_index(std::string_view name, bool must_be_undefined) const {
  size_t index = 0;
  size_t found = 0;
  for_each_symbol(SHT_DYNSYM, [&](const Elf64_Sym& symbol, std::string_view text) {
    if ((symbol.st_shndx == SHN_UNDEF || !must_be_undefined) && names(text, name)) found = index;
    ++index;
  });
  return found;
}

bool ElfImage::imports(std::string_view name) const {
  return dynamic_symbol_index(name, true) != 0;
}

bool ElfImage::binds_at_load(std::string_view name) const {
  if (imports(name)) return true;
  const size_t symbol = dynamic_symbol_index(name, false);
  const auto refers_to_it = [&](const Elf64_Shdr& each) {
    const std::string_view table = each.sh_type == SHT_RELA ? contents(each) : "";
    for (size_t index = 0; index < table.size() / sizeof(Elf64_Rela); ++index) {
      if (ELF64_R_SYM(item<Elf64_Rela>(table, index).r_info) == symbol) return true;
    }
    return false;
  };
  return symbol != 0 && find_section(refers_to_it);
}

}  // namespace dgcx
