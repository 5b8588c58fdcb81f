#pragma once

#include <filesystem>
#include <string_view>

namespace dgcx::cli {

inline constexpr char kToolsProgram[] = "dgcx-tools";

// Finds one of dgcx's libraries relative to this program, so that an installation can be moved.
// Fails if it is missing, or if its path has one of the `forbidden` characters, which `because`.
std::filesystem::path find_library(std::string_view name, std::string_view forbidden,
                                   std::string_view because);

}  // namespace dgcx::cli
