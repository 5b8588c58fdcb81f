#pragma once

#include <utility>

#include "base/elf_image.h"

namespace dgcx {

// An ELF file that is mapped for as long as this lives. Takes no lock, and keeps no descriptor.
class ElfFile {
 public:
  ElfFile() = default;
  explicit ElfFile(const char* path);
  ElfFile(ElfFile&& other) noexcept : image_(std::exchange(other.image_, std::nullopt)) {}
  ElfFile& operator=(ElfFile&&) = delete;
  ~ElfFile();

  // Null if the file cannot be read, or is not ELF.
  const ElfImage* image() const { return image_ ? &*image_ : nullptr; }

 private:
  std::optional<ElfImage> image_;
};

inline constexpr char kDebugFolder[] = "/usr/lib/debug";

// The file that holds a stripped program's symbols, found and checked as gdb does it: by build id,
// and then by debug link. `path` is the program's own, absolute and without symbolic links.
ElfFile find_debug_file(const ElfImage& program, std::string_view path);

}  // namespace dgcx
