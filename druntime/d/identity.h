// Tells which druntime this is. A static link drops whatever the program does not call, so the
// absence of a name proves nothing. This goes by what every program keeps: the runtime's own
// description of its classes, and its default settings. A wrong guess would call the wrong methods,
// so whatever does not match a known pattern in full is refused.
#pragma once

#include <cstdint>

#include "druntime/d/symbols.h"

namespace dgcx::druntime {

// Each is named after the first version with its collector interface and settings.
enum class Generation : uint8_t { k2076, k2098, k2109, k2111, k2112, k2113 };

enum class Compiler : uint8_t { kGdc, kLdc, kDmd };

struct Identity {
  Generation generation = Generation::k2076;
  Compiler compiler = Compiler::kGdc;
  // DMD, and LDC up to 1.28, pass a D function's explicit arguments last to first.
  bool reverses_arguments = false;

  // The others pass the address of a large result first, as C does.
  bool passes_this_before_result() const { return compiler == Compiler::kDmd; }

  bool has_registry() const { return generation >= Generation::k2098; }
  bool has_collect_no_stack() const { return generation < Generation::k2109; }
  // Array lengths and struct TypeInfos are then the collector's to store, and the runtime keeps no
  // cache of blocks.
  bool collector_owns_metadata() const { return generation >= Generation::k2111; }
  bool has_thread_hooks() const { return generation >= Generation::k2112; }
  // 2.114 does, and looks like 2.113, which leaves those bits clear.
  bool may_ask_for_alignment() const { return generation >= Generation::k2113; }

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

// Reads no further into a symbol than this, and no pointer, so a file serves as well as memory.
inline constexpr size_t kMostBytesIdentified = 80;
Identification identify(const SymbolAddresses& symbols);

// Where core.gc.config.Config has its last field.
inline constexpr size_t kCleanupOffset = 64;
inline constexpr size_t kCleanupOffsetSince2113 = 72;

inline constexpr char kSupportedRuntimes[] =
    "GDC 11 or later, LDC 1.28 or later, or DMD, with a druntime up to 2.114";

}  // namespace dgcx::druntime
