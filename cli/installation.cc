#include "cli/installation.h"

#include "cli/failure.h"

namespace dgcx::cli {

namespace fs = std::filesystem;

fs::path find_library(std::string_view name, std::string_view forbidden, std::string_view because) {
  const fs::path self = fs::read_symlink("/proc/self/exe");
  const fs::path own_folder = self.parent_path();
  const fs::path libdir =
      self.filename() == kToolsProgram
          ? own_folder.parent_path()
          : (own_folder / fs::path(DGCX_LIBDIR).lexically_relative(DGCX_BINDIR)).lexically_normal();
  fs::path library = libdir / name;
  // The last three are in a build tree.
  for (const fs::path& folder :
       {libdir / "dgcx", own_folder, own_folder / "parts", own_folder / ".libs"}) {
    if (fs::exists(folder / name)) library = folder / name;
  }
  if (!fs::exists(library))
    throw Failure(kUsageStatus, library.string() + " is missing. Install dgcx again.");
  if (const size_t at = library.string().find_first_of(forbidden); at != std::string::npos) {
    throw Failure(kUsageStatus, "the path " + library.string() + " contains '" +
                                    library.string()[at] + "', which " + std::string(because) +
                                    ". Move dgcx to a path without it.");
  }
  return library;
}

}  // namespace dgcx::cli
