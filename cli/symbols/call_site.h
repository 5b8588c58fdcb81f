// From return addresses to the place in a program that is to blame.
#pragma once

#include <span>

#include "cli/symbols/modules.h"

namespace dgcx::cli {

struct Function {
  std::string name;
  SourceFrame place;

  // "app.main at app.d:12", as far as that is known.
  std::string describe() const;
};

// A return address.
struct Location {
  const Module* module;  // Or null.
  uint64_t address;
  std::vector<Function> functions;  // The innermost inlined one first.

  bool is_in_dgcx() const;
  bool is_in_libc() const { return module != nullptr && module->name().starts_with("libc.so"); }
  // Whether one of those is the runtime's or Phobos's.
  bool is_library(const Function& function) const;
};

// `address` is one in the call.
Location locate(Modules& modules, uint64_t address);

}  // namespace dgcx::cli
