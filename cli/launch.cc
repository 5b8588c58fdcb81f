#include "cli/launch.h"

#include <spawn.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "base/text.h"
#include "cli/installation.h"

namespace dgcx::cli {
namespace {

namespace fs = std::filesystem;

std::string extended(const char* name, const std::string& before, char separator,
                     const std::string& after) {
  const char* present = std::getenv(name);
  std::string value;
  for (const std::string& piece : {before, std::string(present != nullptr ? present : ""), after}) {
    if (!value.empty() && !piece.empty()) value += separator;
    value += piece;
  }
  return value;
}

// Changes this process's environment, and returns the arguments for the system.
std::vector<char*> prepare(const Command& command, const Variables& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  for (const std::string& argument : command)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

}  // namespace

fs::path locate(const std::string& program) {
  if (program.find('/') != std::string::npos) return program;
  const char* path = std::getenv("PATH");
  const std::string folders = std::string(path != nullptr ? path : "/bin:/usr/bin") + ':';
  for (std::string_view rest = folders; !rest.empty();) {
    fs::path candidate = fs::path(take_until(rest, ":")) / program;
    std::error_code error;
    if (fs::is_regular_file(candidate, error) && access(candidate.c_str(), X_OK) == 0)
      return candidate;
  }
  return {};
}

Options checked_settings() {
  return parse_options(options_in_environment(),
                       [](const char* problem) { throw Failure(kUsageStatus, problem); });
}

std::string settings_with(const std::string& overrides) {
  return extended(kOptionsVariable, "", ',', overrides);
}

Inspection inspect_or_refuse(const Command& command) {
  Inspection inspection = inspect(locate(command.front()));
  if (inspection.verdict == Inspection::Verdict::kUnreachable)
    throw Failure(kRefusalStatus, "cannot run " + command.front() + ": " + inspection.obstacle);
  return inspection;
}

std::string preloaded_library() {
  return find_library("libdgcx.so", " :", "LD_PRELOAD cannot express");
}

Variables preload_variables(const Inspection& inspection) {
  Variables variables{
      {"LD_PRELOAD", extended("LD_PRELOAD", "", ':', preloaded_library())},
      // The library sets this as a default too, but a program may have defaults of its own.
      {"ASAN_OPTIONS", extended("ASAN_OPTIONS", "verify_asan_link_order=0", ':', "")}};
  if (inspection.verdict == Inspection::Verdict::kReachable)
    variables.emplace(kRequiredVariable, "1");
  return variables;
}

int execute(const Command& command, const Variables& variables) {
  execvp(command.front().c_str(), prepare(command, variables).data());
  return errno;
}

pid_t spawn(const Command& command, const Variables& variables, const sigset_t& mask) {
  const std::vector<char*> arguments = prepare(command, variables);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), nullptr, &attributes,
                                 arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw execution_failure(command, error);
  return child;
}

Failure execution_failure(const Command& command, int error) {
  return {error == ENOENT ? kNotFoundStatus : kRefusalStatus,
          "cannot run " + command.front() + ": " + std::strerror(error)};
}

}  // namespace dgcx::cli
