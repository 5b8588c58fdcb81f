#include "cli/inspection.h"

#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/elf_file.h"
#include "druntime/d/runtime_file.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for this program's ELF header.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace dgcx::cli {
namespace {

using Verdict = Inspection::Verdict;

constexpr char kRelink[] = "Link dgcx in: add $(dgcx flags COMPILER) to its build.";

// The loader ignores LD_PRELOAD for such a program.
bool gains_privileges(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return false;
  return ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
         ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) ||
         (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
}

Inspection unreachable(const std::string& cause, const std::string& remedy) {
  return {Verdict::kUnreachable, cause + ". " + remedy};
}

}  // namespace

Inspection inspect(const ElfImage& program, std::string_view path, uint16_t own_machine,
                   bool privileged) {
  const bool has_modules = druntime::has_d_modules(program);
  const auto served = [&](Verdict how) { return Inspection{how, {}, has_modules, privileged}; };
  if (druntime::has_dgcx_linked_in(program)) return served(Verdict::kLinkedIn);
  const bool imports_runtime = druntime::imports_runtime(program);
  if (!has_modules && !imports_runtime) return {Verdict::kNotD};

  if (program.machine() != own_machine || !program.is_64_bit()) {
    return unreachable("it is built for another CPU",
                       "Build dgcx for that CPU, which must be a 64-bit one.");
  }
  if (privileged)
    return unreachable(
        "it is setuid, setgid or has capabilities, so the loader will not preload into it",
        kRelink);
  if (!program.find_segment([](const Elf64_Phdr& each) { return each.p_type == PT_INTERP; }))
    return unreachable("it is fully static, so nothing can be preloaded into it", kRelink);
  // The library identifies the runtime. It would only be slower to read the symbols here too.
  if (imports_runtime || program.section_of_type(SHT_SYMTAB)) return served(Verdict::kReachable);
  const druntime::FileSymbols found = druntime::read_symbols(program, path);
  if (!found.is_stripped ||
      druntime::identify(found.symbols).outcome == druntime::Identification::Outcome::kKnown)
    return served(Verdict::kReachable);
  return unreachable(druntime::kStripped,
                     "Run a copy that has its symbols, or install its debug file. Or "
                     "link dgcx in: add $(dgcx flags COMPILER) to its build.");
}

Inspection inspect(const std::filesystem::path& program) {
  const ElfFile file(program.c_str());
  if (file.image() == nullptr) return {};
  std::error_code error;
  return inspect(*file.image(), std::filesystem::canonical(program, error).native(),
                 __ehdr_start.e_machine, gains_privileges(program));
}

}  // namespace dgcx::cli
