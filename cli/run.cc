#include "cli/run.h"

#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "base/options.h"
#include "base/text.h"
#include "cli/failure.h"
#include "cli/inspection.h"
#include "cli/installation.h"

namespace dgcx::cli {
namespace {

namespace fs = std::filesystem;

// The file that execvp() will run, or an empty path.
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

void extend_variable(const char* name, const std::string& before, char separator,
                     const std::string& after) {
  const char* present = std::getenv(name);
  std::string value;
  for (const std::string& piece : {before, std::string(present != nullptr ? present : ""), after}) {
    if (!value.empty() && !piece.empty()) value += separator;
    value += piece;
  }
  setenv(name, value.c_str(), 1);
}

void arrange_preload(const RunRequest& request) {
  const std::string& program = request.command.front();
  const Inspection inspection = inspect(locate(program));
  if (inspection.verdict == Inspection::Verdict::kUnreachable) {
    throw Failure(kRefusalStatus, "cannot run " + program + ": " + inspection.obstacle);
  }
  if (inspection.verdict == Inspection::Verdict::kReachable) setenv(kRequiredVariable, "1", 1);
  extend_variable("LD_PRELOAD", "", ':',
                  find_library("libdgcx.so", " :", "LD_PRELOAD cannot express"));
  if (request.no_children) extend_variable(kOptionsVariable, "", ',', "children=0");
  // The library sets this as a default too, but a program may have defaults of its own.
  extend_variable("ASAN_OPTIONS", "verify_asan_link_order=0", ':', "");
}

}  // namespace

void run(const RunRequest& request) {
  const Options settings = parse_options(
      options_in_environment(), [](const char* problem) { throw Failure(kUsageStatus, problem); });
  if (!settings.use_stock) arrange_preload(request);

  std::vector<char*> arguments;
  for (const std::string& argument : request.command)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());
  const int error = errno;
  throw Failure(error == ENOENT ? kNotFoundStatus : kRefusalStatus,
                "cannot run " + request.command.front() + ": " + std::strerror(error));
}

}  // namespace dgcx::cli
