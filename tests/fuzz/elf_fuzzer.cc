// Feeds any bytes to the inspection of executables.

#include <elf.h>

#include "cli/inspection.h"
#include "tests/fuzz/require.h"

namespace dgcx::cli {
namespace {

using Verdict = Inspection::Verdict;

void check_verdict(const ElfFile& file, uint16_t own_machine, bool privileged) {
  const Inspection inspection = inspect(file, own_machine, privileged);
  require(inspection.obstacle.empty() != (inspection.verdict == Verdict::kUnreachable),
          "a refusal, and nothing else, names an obstacle");
  require(
      inspection.verdict != Verdict::kReachable ||
          (file.machine == own_machine && file.is_64_bit && file.has_interpreter && !privileged),
      "a reachable program is one that the loader preloads into");
}

void check_file(std::string_view bytes) {
  const std::optional<ElfFile> file = parse_elf(bytes);
  const bool has_magic = bytes.starts_with(ELFMAG);
  if (!file) return require(!has_magic || bytes.size() < sizeof(Elf64_Ehdr), "a header is enough");
  require(has_magic, "only ELF is accepted");
  for (const NameSet* names : {&file->sections, &file->exports, &file->imports}) {
    for (const std::string& name : *names) {
      require(name.find('\0') == std::string::npos, "a name ends at its terminator");
    }
  }
  check_verdict(*file, file->machine, false);
  check_verdict(*file, file->machine, true);
  check_verdict(*file, file->machine + 1, false);
}

}  // namespace
}  // namespace dgcx::cli

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  dgcx::cli::check_file({reinterpret_cast<const char*>(data), size});
  return 0;
}
