#include <sys/wait.h>

#include <sstream>

#include "base/elf_file.h"
#include "cli/descriptor.h"
#include "cli/doctor/finding.h"
#include "cli/launch.h"
#include "cli/symbols/binary.h"
#include "druntime/d/runtime_file.h"

namespace dgcx::cli {
namespace {

namespace fs = std::filesystem;
using Outcome = druntime::Identification::Outcome;

// Only the loader knows where it would find them. It does not run the program for this.
std::string list_libraries(const fs::path& program) {
  Pipe output = make_pipe();
  const pid_t child = checked(fork(), "start a process");
  if (child == 0) {
    dup2(output.writer.number(), STDOUT_FILENO);
    dup2(output.writer.number(), STDERR_FILENO);
    execute({"ldd", fs::absolute(program)}, {{"LC_ALL", "C"}});
    _exit(kNotFoundStatus);
  }
  output.writer = {};
  std::string listing;
  std::array<char, 4096> bytes;
  for (ssize_t count = 0; (count = read(output.reader.number(), bytes.data(), bytes.size())) > 0;)
    listing.append(bytes.data(), count);
  waitpid(child, nullptr, 0);
  return listing;
}

struct SharedRuntime {
  std::string name;
  std::string path;  // Empty if it is not found.
};

// The runtime is a library of its own, or else a part of Phobos.
std::optional<SharedRuntime> shared_runtime_of(const fs::path& program) {
  std::istringstream listing(list_libraries(program));
  std::optional<SharedRuntime> found;
  for (std::string line; std::getline(listing >> std::ws, line);) {
    const std::string name = line.substr(0, line.find(' '));
    if (!druntime::is_runtime_library(name) || (found && name.find("phobos") != std::string::npos))
      continue;
    const size_t path = line.find('/');
    found = {name, path == std::string::npos ? "" : line.substr(path, line.rfind(" (") - path)};
  }
  return found;
}

std::string comment_after(const Binary& program, std::string_view start) {
  const std::string_view comments = program.comments();
  const size_t at = comments.find(start);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = comments.substr(at + start.size());
  return std::string(rest.substr(0, rest.find('\0')));
}

std::string compiler_of(const Binary& program, const druntime::SymbolAddresses& runtime) {
  using druntime::Symbol;
  if (const std::string version = comment_after(program, "ldc version "); !version.empty())
    return "LDC " + version;
  if (runtime[Symbol::kLdcPersonality] != nullptr) return "LDC";
  if (runtime[Symbol::kDmdPersonality] != nullptr) return "DMD";
  return runtime[Symbol::kGdcPersonality] != nullptr ? "GDC"
                                                     : "not known, since the program is stripped";
}

Finding way_in(const Inspection& inspection, const std::string& program) {
  if (inspection.verdict == Inspection::Verdict::kUnreachable) {
    const size_t end = inspection.obstacle.find(". ");
    return {"dgcx", "cannot be preloaded: " + inspection.obstacle.substr(0, end),
            inspection.obstacle.substr(end + 2), true};
  }
  if (inspection.verdict == Inspection::Verdict::kReachable)
    return {"dgcx", "can be preloaded: dgcx run -- " + program};
  if (!inspection.ignores_settings) return {"dgcx", "is linked in"};
  return {"dgcx", "is linked in, and ignores DGCX_OPTS since the program is privileged",
          "To change settings, run a copy without setuid or capabilities."};
}

}  // namespace

std::vector<Finding> examine_program(const std::string& program) {
  const fs::path path = locate(program);
  std::error_code error;
  if (path.empty() || !fs::exists(path, error)) throw execution_failure({program}, ENOENT);
  if (fs::is_directory(path, error)) throw execution_failure({program}, EISDIR);
  checked(access(path.c_str(), R_OK), "read " + program);
  const Inspection inspection = inspect(path);
  if (inspection.verdict == Inspection::Verdict::kNotD) {
    return {{"Program", path.string() + " is not a D program",
             "`dgcx run` still serves the D programs that it starts, and the D libraries that it "
             "loads."}};
  }
  if (inspection.verdict == Inspection::Verdict::kLinkedIn && !inspection.has_d_modules)
    return {{"Program", path}, way_in(inspection, program)};

  const ElfFile own_file(path.c_str());
  const std::optional<SharedRuntime> shared =
      own_file.image() != nullptr && druntime::has_own_runtime(*own_file.image())
          ? std::nullopt
          : shared_runtime_of(path);
  const Binary own(path);
  const fs::path runtime_path = fs::canonical(shared ? fs::path(shared->path) : path, error);
  const ElfFile file(runtime_path.c_str());
  const druntime::SymbolAddresses runtime =
      file.image() == nullptr
          ? druntime::SymbolAddresses{}
          : druntime::read_symbols(*file.image(), runtime_path.native()).symbols;
  const druntime::Identification found = druntime::identify(runtime);
  const std::string version = found.outcome == Outcome::kKnown
                                  ? std::string("druntime ") + found.identity.version_range()
                                  : "druntime";
  std::vector<Finding> findings{{"Program", path}, {"Compiler", compiler_of(own, runtime)}};
  if (shared && shared->path.empty()) {
    findings.push_back({"Runtime", shared->name + " is not found",
                        "Install it, or add its folder to LD_LIBRARY_PATH.", true});
  } else if (inspection.verdict == Inspection::Verdict::kReachable &&
             found.outcome != Outcome::kKnown) {
    findings.push_back(
        {"Runtime",
         runtime_path.string() + " is not one that dgcx knows, because " + found.reason +
             found.symbol,
         std::string("Rebuild the program with ") + druntime::kSupportedRuntimes + ".", true});
  } else {
    findings.push_back(
        {"Runtime", version + (shared ? ", shared: " + shared->path : ", linked statically")});
    findings.push_back(way_in(inspection, program));
  }
  return findings;
}

}  // namespace dgcx::cli
