// Feeds any bytes to the ELF reader, as the command and the library use it.

#include <elf.h>

#include "cli/inspection.h"
#include "druntime/d/runtime_file.h"
#include "tests/fuzz/require.h"

namespace dgcx::cli {
namespace {

using Verdict = Inspection::Verdict;

void check_verdict(const ElfImage& file, uint16_t own_machine, bool privileged) {
  const Inspection inspection = inspect(file, "/", own_machine, privileged);
  require(inspection.obstacle.empty() != (inspection.verdict == Verdict::kUnreachable),
          "a refusal, and nothing else, names an obstacle");
  require(inspection.verdict != Verdict::kReachable ||
              (file.machine() == own_machine && file.is_64_bit() && !privileged),
          "a reachable program is one that the loader preloads into");
}

void check_file(std::string_view bytes) {
  const std::optional<ElfImage> file = ElfImage::read(bytes);
  const bool has_magic = bytes.starts_with(ELFMAG);
  if (!file) return require(!has_magic || bytes.size() < sizeof(Elf64_Ehdr), "a header is enough");
  require(has_magic, "only ELF is accepted");
  require(file->binds_at_load("_d_dso_registry") || !file->imports("_d_dso_registry"),
          "an import is bound at load");
  druntime::read_symbols(*file, "/", [](const Elf64_Phdr& segment, uint64_t offset) {
    require(segment.p_type == PT_LOAD && offset < segment.p_memsz, "a symbol is in loaded memory");
    return nullptr;
  });
  druntime::identify(druntime::read_symbols(*file, "/").symbols);
  check_verdict(*file, file->machine(), false);
  check_verdict(*file, file->machine(), true);
  check_verdict(*file, file->machine() + 1, false);
}

}  // namespace
}  // namespace dgcx::cli

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  dgcx::cli::check_file({reinterpret_cast<const char*>(data), size});
  return 0;
}
