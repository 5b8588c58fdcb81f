#pragma once

#include <optional>
#include <string>

namespace dgcx::cli {

// Returns 1 if something keeps dgcx from running, or from running the program, and otherwise 0.
int doctor(const std::optional<std::string>& program);

}  // namespace dgcx::cli
