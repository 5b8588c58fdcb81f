#include "cli/symbols/call_site.h"

#include <algorithm>

#include "cli/show/figures.h"
#include "cli/symbols/names.h"
#include "druntime/d/runtime_file.h"

namespace dgcx::cli {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return text.starts_with(start); });
}

}  // namespace

std::string Function::describe() const {
  if (place.file.empty()) return name;
  const std::filesystem::path file = place.file;
  const std::string nearby = file.lexically_relative(std::filesystem::current_path());
  return name + " at " + (nearby.empty() || nearby.starts_with("..") ? file.string() : nearby) +
         (place.line != 0 ? ":" + std::to_string(place.line) : "");
}

bool Location::is_in_dgcx() const {
  const std::string& symbol = functions.back().place.symbol;
  return (module != nullptr && module->name().starts_with("libdgcx.so")) ||
         (symbol.starts_with("_Z") && symbol.find("4dgcx") != std::string::npos);
}

// Templates and static runtimes put the library's code into the program's own file.
bool Location::is_library(const Function& function) const {
  return (module != nullptr && druntime::is_runtime_library(module->name())) ||
         starts_with_any(function.name, {"core.", "rt.", "object.", "std.", "gc.", "gcc.", "_d_",
                                         "_aa", "gc_", "fiber_", "dgcx_", "dgcx::"}) ||
         starts_with_any(function.place.symbol, {"_D4core", "_D2rt", "_D6object", "_D3std"});
}

Location locate(Modules& modules, uint64_t address) {
  const Module* module = modules.at(address);
  if (module == nullptr) return {nullptr, address, {{show_address(address), {}}}};
  Location location{module, address, {}};
  for (const SourceFrame& frame : modules.binary_of(*module).frames_at(address - module->bias)) {
    location.functions.push_back({frame.symbol.empty()
                                      ? module->name() + "+" + show_address(address - module->bias)
                                      : demangle_symbol(frame.symbol),
                                  frame});
  }
  return location;
}

}  // namespace dgcx::cli
