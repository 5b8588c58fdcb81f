#include "druntime/d/runtime_file.h"

#include <bit>

#include "base/elf_file.h"
#include "base/text.h"
#include "druntime/common/anchor.h"

namespace dgcx::druntime {
namespace {

// A program may have a million symbols, with long names, of which only the first bytes are in the
// cache. Nearly all are told from the wanted ones by those, without a branch that could be
// mispredicted: a name must start like one of the short ones, or go on like one of the long ones.
class NameFilter {
 public:
  NameFilter() {
    for (const char* name : kSymbolNames) {
      const bool is_long = strlen(name) >= kLongStart;
      starts_[is_long ? hash_of<kLongStart>(name) : hash_of<kShortStart>(name)] = 1;
    }
  }

  // The index of the name that `text` starts with.
  std::optional<size_t> find(std::string_view text) const {
    if (text.size() >= kLongStart && (starts_[hash_of<kShortStart>(text.data())] |
                                      starts_[hash_of<kLongStart>(text.data())]) == 0) [[likely]]
      return {};
    return look_up(text);
  }

 private:
  static constexpr size_t kShortStart = 8;
  static constexpr size_t kLongStart = 24;
  static constexpr int kHashBits = 13;
  static_assert(std::ranges::all_of(kSymbolNames, [](std::string_view name) {
    return name.size() + 1 >= kShortStart;
  }));

  template <size_t kBytes>
  static size_t hash_of(const char* name) {
    uint64_t hash = 0;
    for (size_t at = 0; at < kBytes; at += sizeof hash) {
      uint64_t word = 0;
      std::memcpy(&word, name + at, sizeof word);
      hash = (std::rotl(hash, 29) ^ word) * 0x9e37'79b9'7f4a'7c15;
    }
    return hash >> (64 - kHashBits);
  }

  [[gnu::noinline]] static std::optional<size_t> look_up(std::string_view text) {
#define DGCX_NAME(id, name) std::string_view(name, sizeof name),
    static constexpr std::array kWithZeros{DGCX_RUNTIME_SYMBOLS(DGCX_NAME)};
#undef DGCX_NAME
    const auto* found = std::ranges::find_if(
        kWithZeros, [&](std::string_view name) { return has_prefix(text, name); });
    return found == kWithZeros.end() ? std::nullopt
                                     : std::optional<size_t>(found - kWithZeros.begin());
  }

  std::array<uint8_t, size_t{1} << kHashBits> starts_{};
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
