#include "druntime/d/runtime_file.h"

#include <bit>
#include <bitset>

#include "base/elf_file.h"
#include "base/text.h"
#include "druntime/common/anchor.h"

namespace dgcx::druntime {
namespace {

// A program may have a million symbols, with long names. Most are told from the wanted ones by
// their first bytes, and most of the others by their length.
class NameFilter {
 public:
  NameFilter() {
    for (size_t i = 0; i < kSymbolNames.size(); ++i) {
      starts_.set(hash_of_start(kSymbolNames[i]));
      of_length_[strlen(kSymbolNames[i])] |= uint64_t{1} << i;
    }
  }

  // The index of the name that `text` starts with.
  std::optional<size_t> find(std::string_view text) const {
    if (text.size() < kStart || !starts_[hash_of_start(text.data())]) return {};
    const std::string_view name = ElfImage::up_to_zero(ElfImage::part(text, 0, kTooLong));
    for (uint64_t rest = of_length_[name.size()]; rest != 0; rest &= rest - 1) {
      const size_t index = std::countr_zero(rest);
      if (std::memcmp(name.data(), kSymbolNames[index], name.size()) == 0) return index;
    }
    return {};
  }

 private:
  static constexpr size_t kStart = 8;
  static constexpr size_t kTooLong = 96;
  static constexpr int kHashBits = 12;
  static_assert(std::ranges::all_of(kSymbolNames, [](std::string_view name) {
    return name.size() + 1 >= kStart && name.size() < kTooLong;
  }));

  static size_t hash_of_start(const char* name) {
    uint64_t start = 0;
    std::memcpy(&start, name, kStart);
    return start * 0x9e37'79b9'7f4a'7c15 >> (64 - kHashBits);
  }

  std::bitset<size_t{1} << kHashBits> starts_;
  std::array<uint64_t, kTooLong + 1> of_length_{};  // A bit for each name.
  static_assert(kSymbolNames.size() <= 64);
};

}  // namespace

bool has_d_modules(const ElfImage& file) {
  // A file without a table of sections, as a truncated one is, still has its runtime's class names.
  if (!file.has_sections()) return file.bytes().find("object.Throwable") != std::string_view::npos;
  // Every compiler lists the modules in a section, which stripping leaves.
  return std::ranges::any_of(std::array{"minfo", "__minfo", ".minfo"}, [&](const char* name) {
    return !file.contents(file.section_named(name)).empty();
  });
}

bool has_dgcx_linked_in(const ElfImage& file) {
  return file.section_named(DGCX_ANCHOR_SECTION).has_value();
}

bool imports_runtime(const ElfImage& file) {
  return file.imports("_d_dso_registry") || file.imports("_d_run_main");
}

bool is_runtime_library(std::string_view path) {
  return std::ranges::any_of(std::array{"libdruntime", "libgdruntime", "libgphobos", "libphobos2"},
                             [&](const char* start) { return file_name_has_prefix(path, start); });
}

FileSymbols read_symbols(const ElfImage& file, std::string_view path,
                         FunctionRef<const void*(const Elf64_Phdr&, uint64_t)> place) {
  const ElfFile apart = file.section_of_type(SHT_SYMTAB) ? ElfFile() : find_debug_file(file, path);
  const ElfImage& source = apart.image() != nullptr ? *apart.image() : file;
  FileSymbols found{{}, !source.section_of_type(SHT_SYMTAB)};
  const NameFilter filter;
  const auto note = [&](const Elf64_Sym& symbol, std::string_view text) {
    const std::optional<size_t> index = filter.find(text);
    if (!index || symbol.st_shndx == SHN_UNDEF) [[likely]]
      return;
    const std::optional<Elf64_Phdr> segment = file.find_segment([&](const Elf64_Phdr& each) {
      return each.p_type == PT_LOAD && symbol.st_value - each.p_vaddr < each.p_memsz;
    });
    if (segment) {
      found.symbols.addresses[*index] =
          const_cast<void*>(place(*segment, symbol.st_value - segment->p_vaddr));
    }
  };
  source.for_each_symbol(found.is_stripped ? SHT_DYNSYM : SHT_SYMTAB, note);
  return found;
}

FileSymbols read_symbols(const ElfImage& file, std::string_view path) {
  static constexpr std::array<char, kMostBytesIdentified> kZeros{};
  return read_symbols(file, path, [&](const Elf64_Phdr& segment, uint64_t offset) {
    const std::string_view bytes = ElfImage::part(file.contents_of(segment), offset);
    return bytes.size() >= kZeros.size() ? bytes.data() : kZeros.data();
  });
}

}  // namespace dgcx::druntime
