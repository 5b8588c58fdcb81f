// Tells which druntime this is. A static link drops whatever the program does not call, so the
// absence of a name proves nothing. This goes by what every program keeps: the runtime's own
// description of its classes, and its default settings. A wrong guess would call the wrong methods,
// so whatever does not match a known pattern in full is refused.
#pragma once

#include "druntime/d/identity.h"

namespace dgcx::druntime {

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

}  // namespace dgcx::druntime
