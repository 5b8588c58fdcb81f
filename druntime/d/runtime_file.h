// What a program's or a library's file tells of the D runtime in it.
#pragma once

#include "base/elf_image.h"
#include "druntime/d/identify.h"

namespace dgcx::druntime {

bool has_d_modules(const ElfImage& file);
bool has_dgcx_linked_in(const ElfImage& file);
bool imports_runtime(const ElfImage& file);
inline bool has_own_runtime(const ElfImage& file) {
  return has_d_modules(file) && !imports_runtime(file);
}

// Whether a library with this name is nothing but a runtime, or one with Phobos.
bool is_runtime_library(std::string_view path);

struct FileSymbols {
  SymbolAddresses symbols;
  bool is_stripped = false;  // Only exported names were left to read, here or in a debug file.
};

// `path` is as for find_debug_file(). place(segment, offset) says where that byte of the file is.
FileSymbols read_symbols(const ElfImage& file, std::string_view path,
                         FunctionRef<const void*(const Elf64_Phdr&, uint64_t)> place);

// For identify() alone, of a file that is not loaded.
FileSymbols read_symbols(const ElfImage& file, std::string_view path);

inline constexpr char kStripped[] = "its D runtime is linked statically, and it has been stripped";

}  // namespace dgcx::druntime
