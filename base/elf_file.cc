#include "base/elf_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>

#include "base/errno_guard.h"
#include "base/mapping.h"
#include "base/math.h"

namespace dgcx {
namespace {

// CRC-32, as zlib has it.
uint32_t checksum_of(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      uint32_t& sum = table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) sum = sum >> 1 ^ (sum % 2 != 0 ? 0xedb8'8320 : 0);
    }
    return table;
  }();
  uint32_t sum = UINT32_MAX;
  for (const char byte : bytes) sum = sum >> 8 ^ kTable[static_cast<uint8_t>(sum ^ byte)];
  return ~sum;
}

ElfFile open_joined(std::initializer_list<std::string_view> parts) {
  std::array<char, PATH_MAX> path{};
  size_t length = 0;
  for (const std::string_view part : parts) {
    if (part.size() >= path.size() - length) return {};
    length = std::ranges::copy(part, &path[length]).out - path.data();
  }
  return ElfFile(path.data());
}

ElfFile open_by_build_id(std::string_view id) {
  std::array<char, 129> digits{};
  if (id.empty() || 2 * id.size() >= digits.size()) return {};
  for (size_t i = 0; i < id.size(); ++i)
    snprintf(&digits[2 * i], 3, "%02x", static_cast<uint8_t>(id[i]));
  return open_joined({kDebugFolder, "/.build-id/", {digits.data(), 2}, "/", &digits[2], ".debug"});
}

}  // namespace

ElfFile::ElfFile(const char* path) {
  const ErrnoGuard errno_guard;
  // A named pipe must not make this wait.
  const int descriptor = static_cast<int>(
      syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (descriptor < 0) return;
  struct stat status {};
  const size_t size =
      fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
  void* bytes = size == 0 ? nullptr : map_file(descriptor, size);
  syscall(SYS_close, descriptor);
  if (bytes == nullptr) return;
  image_ = ElfImage::read({static_cast<const char*>(bytes), size});
  if (!image_) unmap_memory(bytes, size);
}

ElfFile::~ElfFile() {
  if (image_) unmap_memory(const_cast<char*>(image_->bytes().data()), image_->bytes().size());
}

ElfFile find_debug_file(const ElfImage& program, std::string_view path) {
  const std::string_view id = program.build_id();
  const std::string_view link = program.contents(program.section_named(".gnu_debuglink"));
  const std::string_view name = ElfImage::up_to_zero(link);
  const auto belongs = [&](const ElfFile& file) {
    const ElfImage* image = file.image();
    if (image == nullptr || !image->section_of_type(SHT_SYMTAB)) return false;
    if (!id.empty()) return image->build_id() == id;
    return checksum_of(image->bytes()) ==
           ElfImage::item<uint32_t>(link, divide_up(name.size() + 1, sizeof(uint32_t)));
  };
  if (ElfFile file = open_by_build_id(id); belongs(file)) return file;
  if (name.empty()) return {};
  const std::string_view folder = ElfImage::part(path, 0, path.rfind('/') + 1);
  if (ElfFile file = open_joined({folder, name}); belongs(file)) return file;
  if (ElfFile file = open_joined({folder, ".debug/", name}); belongs(file)) return file;
  if (ElfFile file = open_joined({kDebugFolder, folder, name}); belongs(file)) return file;
  return {};
}

}  // namespace dgcx
