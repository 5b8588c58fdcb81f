// The `dgcx` program. It serves a plain `dgcx run` itself, and hands everything else to dgcx-tools,
// whose libraries take longer to load than all that dgcx adds to a program's start.

#include <unistd.h>

#include <cstring>

#include "cli/installation.h"
#include "cli/run.h"

int main(int argc, char** argv) {
  using namespace dgcx::cli;
  return report_failures([&]() -> int {
    if (argc > 2 && std::strcmp(argv[1], "run") == 0) {
      if (argv[2][0] != '-') run({.command = {argv + 2, argv + argc}});
      if (argc > 3 && std::strcmp(argv[2], "--") == 0) run({.command = {argv + 3, argv + argc}});
    }
    const std::string tools = find_library(kToolsProgram, "", "");
    execv(tools.c_str(), argv);
    throw Failure(kUsageStatus, "cannot run " + tools + ": " + std::strerror(errno));
  });
}
