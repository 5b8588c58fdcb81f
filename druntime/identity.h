// Tells which druntime this is from the symbols that it has. A wrong guess would call the wrong
// methods, so whatever does not match a known pattern in full is refused.
#pragma once

#include <cstdint>

#include "base/function_ref.h"
#include "druntime/symbols.h"

namespace dgcx::druntime {

// Each is named after the first version with its collector interface.
enum class Generation : uint8_t { k2076, k2098, k2109, k2111, k2112 };

enum class Compiler : uint8_t { kGdc, kLdc, kDmd };

struct Identity {
  Generation generation = Generation::k2076;
  Compiler compiler = Compiler::kGdc;
  // DMD, and LDC up to 1.28, pass a D function's explicit arguments last to first.
  bool reverses_arguments = false;

  bool has_registry() const { return generation >= Generation::k2098; }
  bool has_collect_no_stack() const { return generation < Generation::k2109; }
  // Array lengths and struct TypeInfos are then the collector's to store, and the runtime keeps no
  // cache of blocks.
  bool collector_owns_metadata() const { return generation >= Generation::k2111; }
  bool has_thread_hooks() const { return generation >= Generation::k2112; }

  const char* compiler_name() const;
  const char* version_range() const;
};

struct Identification {
  enum class Outcome : uint8_t { kNoRuntime, kKnown, kUnknown };

  Outcome outcome = Outcome::kNoRuntime;
  Identity identity{};
  // Unless it is known: the reason, and a symbol's name or "" to print after it.
  const char* reason = "it is not visible";
  const char* symbol = "";
};

Identification identify(FunctionRef<bool(Symbol)> has);

inline constexpr char kSupportedRuntimes[] = "GDC 11 or later, or LDC 1.28 or later";

}  // namespace dgcx::druntime
