#pragma once

#include <string>

namespace dgcx::cli {

// The arguments that make this compiler link dgcx into a program.
std::string link_flags(const std::string& compiler);

}  // namespace dgcx::cli
