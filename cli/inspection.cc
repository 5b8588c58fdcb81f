#include "cli/inspection.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "druntime/anchor.h"
#include "druntime/identity.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for this program's ELF header.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace dgcx::cli {
namespace {

using Verdict = Inspection::Verdict;

constexpr char kRelink[] =
    "Link dgcx in: add $(dgcx flags ldc2) or $(dgcx flags gdc) to its build.";

std::optional<ElfFile> read_elf(const std::filesystem::path& path) {
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  const int descriptor = error ? -1 : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (bytes == MAP_FAILED) return {};
  std::optional<ElfFile> file = parse_elf({static_cast<const char*>(bytes), size});
  munmap(bytes, size);
  return file;
}

// The loader ignores LD_PRELOAD for such a program.
bool gains_privileges(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return false;
  return ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
         ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) ||
         (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
}

// Every D compiler lists a program's modules in a section, which stripping leaves.
bool has_d_modules(const ElfFile& program) {
  return program.sections.contains("minfo") || program.sections.contains("__minfo") ||
         program.sections.contains(".minfo");
}

Inspection unreachable(const std::string& cause, const std::string& remedy) {
  return {Verdict::kUnreachable, cause + ". " + remedy};
}

}  // namespace

Inspection inspect(const ElfFile& program, uint16_t own_machine, bool privileged) {
  using Outcome = druntime::Identification::Outcome;
  const auto served = [&](Verdict how) {
    return Inspection{how, {}, has_d_modules(program), privileged};
  };
  if (program.sections.contains(DGCX_ANCHOR_SECTION)) return served(Verdict::kLinkedIn);
  const bool imports_runtime =
      program.imports.contains("_d_dso_registry") || program.imports.contains("_d_run_main");
  if (!has_d_modules(program) && !imports_runtime) return {Verdict::kNotD};

  if (program.machine != own_machine || !program.is_64_bit) {
    return unreachable("it is built for another CPU",
                       "Build dgcx for that CPU, which must be a 64-bit one.");
  }
  if (privileged)
    return unreachable(
        "it is setuid, setgid or has capabilities, so the loader will not preload into it",
        kRelink);
  if (!program.has_interpreter)
    return unreachable("it is fully static, so nothing can be preloaded into it", kRelink);
  // The library identifies a shared runtime once the loader has found it.
  if (imports_runtime) return served(Verdict::kReachable);

  const auto exported = druntime::identify(
      [&](druntime::Symbol symbol) { return program.exports.contains(name_of(symbol)); });
  if (exported.outcome == Outcome::kKnown) return served(Verdict::kReachable);
  if (exported.outcome == Outcome::kNoRuntime ||
      !program.exports.contains(name_of(druntime::Symbol::kRtInit))) {
    return unreachable("its D runtime is linked statically and not exported", kRelink);
  }
  return unreachable(std::string("its D runtime is not one that dgcx knows, because ") +
                         exported.reason + exported.symbol,
                     std::string("Rebuild it with ") + druntime::kSupportedRuntimes + ".");
}

Inspection inspect(const std::filesystem::path& program) {
  const std::optional<ElfFile> file = read_elf(program);
  return file ? inspect(*file, __ehdr_start.e_machine, gains_privileges(program)) : Inspection{};
}

}  // namespace dgcx::cli
