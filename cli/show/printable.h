#pragma once

#include <string>
#include <string_view>

namespace dgcx::cli {

// With control characters spelled out, so that a name from a program cannot drive the terminal.
std::string printable(std::string_view text);

}  // namespace dgcx::cli
