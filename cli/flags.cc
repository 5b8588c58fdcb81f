#include "cli/flags.h"

#include <algorithm>
#include <cctype>

#include "cli/failure.h"
#include "cli/installation.h"
#include "druntime/anchor.h"

namespace dgcx::cli {
namespace {

// What goes before an argument that is meant for the linker.
std::string linker_prefix(const std::string& compiler) {
  std::string name = std::filesystem::path(compiler).filename();
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto names = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  if (names("ldc") || names("dmd")) return "-L";
  if (names("gdc")) return "-Wl,";
  throw Failure(kUsageStatus, "unknown compiler '" + compiler + "'; give ldc2, gdc or dmd");
}

}  // namespace

std::string link_flags(const std::string& compiler) {
  const std::string prefix = linker_prefix(compiler);
  const std::string archive = find_library("libdgcx.a", " \t\n,*?[", "a link line cannot carry");
  // Nothing in a program refers to dgcx, so without -u the linker would leave the archive unused.
  return prefix + "-u" DGCX_ANCHOR_SYMBOL " " + prefix + archive;
}

}  // namespace dgcx::cli
