#include "cli/symbols/names.h"

#define HAVE_DECL_BASENAME 1  // Or libiberty declares it too, differently.
#include <libiberty/demangle.h>

#include <cstdlib>
#include <memory>

#include "record/formats.h"

namespace dgcx::cli {
namespace {

// Empty if the demangler gave up.
std::string taken(char* allocated) {
  const std::unique_ptr<char, decltype(&std::free)> owner(allocated, std::free);
  return allocated == nullptr ? "" : allocated;
}

std::string demangle_d(std::string symbol) {
  constexpr size_t kLongest = 16384;  // The demangler recurses without a limit.
  if (symbol.size() > kLongest) return {};
  if (std::string name = taken(dlang_demangle(symbol.c_str(), DMGL_DLANG)); !name.empty())
    return name;
  // It knows a parameter that is `return scope` only in the other order.
  for (size_t at = 0; (at = symbol.find("NkM", at)) != std::string::npos;)
    symbol.replace(at, 3, "MNk");
  return taken(dlang_demangle(symbol.c_str(), DMGL_DLANG));
}

// "app.Queue!(int).Queue.put(int) const" becomes "app.Queue!(int).Queue.put".
std::string without_parameters(const std::string& name) {
  const size_t close = name.rfind(')');
  if (close == std::string::npos || name.find('.', close) != std::string::npos) return name;
  int depth = 0;
  for (size_t at = close; at != 0; --at) {
    depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
    if (depth == 0) return name[at - 1] == '!' ? name : name.substr(0, at);
  }
  return name;
}

}  // namespace

std::string demangle_symbol(const std::string& symbol) {
  // Optimisers name their copies of a function as in NAME.constprop.0.
  const std::string bare = symbol.substr(0, symbol.find_first_of(".@", 1));
  const std::string name = bare.starts_with("_D")
                               ? without_parameters(demangle_d(bare))
                               : taken(cplus_demangle_v3(bare.c_str(), DMGL_NO_OPTS));
  return name.empty() ? symbol : name;
}

std::string demangle_type(const std::string& mangled) {
  if (mangled == "A") return "(untyped array)";
  if (mangled.starts_with(record::format::kEntryPrefix))
    return "entry of " + demangle_type(mangled.substr(1));
  // The demangler takes no bare type, so this asks for f(TYPE).
  const std::string call = demangle_d("_D1fF" + mangled + "Zv");
  return call.size() > 3 ? call.substr(2, call.size() - 3) : mangled;
}

TypeNames::TypeNames()
    : names_{{record::format::kUntyped, "(untyped)"},
             {record::format::kGrowthInPlace, "(growth in place)"}} {}

bool TypeNames::read(const Fields& line) {
  if (!line.has("type")) return false;
  names_[line.number("type")] = demangle_type(line.text("mangled"));
  return true;
}

const std::string& TypeNames::operator[](uint64_t number) const {
  const auto found = names_.find(number);
  if (found == names_.end()) throw Damage("type " + std::to_string(number) + " was never named");
  return found->second;
}

}  // namespace dgcx::cli
