#include "cli/flags.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "base/text.h"
#include "cli/failure.h"
#include "cli/installation.h"
#include "config.h"
#include "druntime/d/symbols.h"

namespace dgcx::cli {
namespace {

constexpr char kLinkArguments[] = DGCX_LINK_ARGUMENTS;

enum class Driver : uint8_t { kLdc, kDmd, kGcc };

Driver driver_of(const std::string& compiler) {
  std::string name = std::filesystem::path(compiler).filename();
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto names = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  if (names("ldc") || names("ldmd")) return Driver::kLdc;
  if (names("dmd")) return Driver::kDmd;
  if (names("gdc") || names("gcc") || names("g++") || names("clang") || name == "cc" ||
      name == "c++")
    return Driver::kGcc;
  throw Failure(kUsageStatus, "unknown compiler '" + compiler + "'; give ldc2, gdc, dmd or cc");
}

std::filesystem::path linkable(std::string_view name) {
  return find_library(name, " \t\n,*?[", "a link line cannot carry");
}

// dgcx refers to these hooks weakly, which takes no member from an archive, and `dmd -lib` makes a
// member of each function. The wrapper is how dgcx learns that a destructor has thrown.
std::vector<std::string> real_tango_arguments() {
  return {"-urt_finalize",           "-urt_scanStaticData",
          "-urt_attachDisposeEvent", "-urt_detachDisposeEventNoLock",
          "-uonOutOfMemoryError",    "-uonFinalizeError",
          "--wrap=onFinalizeError",  linkable("dgcx-tango.o")};
}

// Nothing in a program refers to dgcx, so without -u the linker would leave an archive unused.
std::vector<std::string> collector_arguments(Driver driver, Abi abi) {
  if (abi == Abi::kRegistry) return {"-udgcx_anchor", linkable("libdgcx.a")};
  if (abi == Abi::kTango) {
    if (driver == Driver::kDmd) return real_tango_arguments();
    return {"-udgcx_tango_anchor", linkable("libdgcx-tango.a")};
  }
  std::vector<std::string> arguments;
  std::ranges::transform(druntime::kKeptWithoutStock, std::back_inserter(arguments),
                         [](const char* kept) { return std::string("-u") + kept; });
  // Exported, the anchor tells a preloaded dgcx to stand aside.
  arguments.insert(arguments.end(), {"--export-dynamic-symbol=dgcx_phobos_anchor",
                                     "-udgcx_phobos_anchor", linkable("libdgcx-phobos.a")});
  return arguments;
}

}  // namespace

std::string link_flags(const std::string& compiler, Abi abi) {
  const Driver driver = driver_of(compiler);
  std::vector<std::string> arguments;
  if (abi != Abi::kTango || driver != Driver::kDmd) {  // A real Tango stops its threads itself.
    arguments = {"-L" + linkable("libdgcx-waits.so").parent_path().string(), "-ldgcx-waits"};
  }
  std::ranges::copy(collector_arguments(driver, abi), std::back_inserter(arguments));
  for (std::string_view rest = kLinkArguments; !rest.empty();)
    arguments.emplace_back(take_until(rest, ","));

  std::string line;
  for (const std::string& argument : arguments) {
    line +=
        (line.empty() ? "" : " ") + std::string(driver == Driver::kGcc ? "-Wl," : "-L") + argument;
  }
  return line;
}

}  // namespace dgcx::cli
