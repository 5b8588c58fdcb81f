#pragma once

#include <cstdint>
#include <string>

namespace dgcx::cli {

enum class Abi : uint8_t {
  kRegistry,  // The runtime's own way to add a collector, and the C API.
  kPhobos,
  kTango,
};

// The arguments that make this compiler link dgcx into a program.
std::string link_flags(const std::string& compiler, Abi abi);

}  // namespace dgcx::cli
