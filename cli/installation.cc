#include "cli/installation.h"

#include "cli/failure.h"

namespace dgcx::cli {

namespace fs = std::filesystem;

fs::path find_library(std::string_view name, std::string_view forbidden, std::string_view because) {
  const fs::path own_folder = fs::read_symlink("/proc/self/exe").parent_path();
  fs::path library = (own_folder / fs::path(DGCX_LIBDIR).lexically_relative(DGCX_BINDIR) / name)
                         .lexically_normal();
  for (const fs::path& in_build_tree : {own_folder / name, own_folder / ".libs" / name}) {
    if (fs::exists(in_build_tree)) library = in_build_tree;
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
