// Short cuts for the functions that compiled D code calls to allocate and to append.
//
// Each does the everyday case, with no lock and no call into the runtime: a small block from the
// thread's window, or an append within capacity, for a type with no postblit. It does all of that
// or nothing. The rest goes to the runtime's own function, so that one still decides on shared
// arrays, overflow, exceptions and growth, and every slow path is reached as it would have been.
#pragma once

#include <span>

#include "druntime/d/identity.h"

namespace dgcx::druntime {

struct Hook {
  const char* name;
  const void* replacement;
  void** original;  // Must be filled in before the replacement is called.
};

// None for a runtime that the differential tests do not cover. A runtime need not have them all.
std::span<const Hook> hooks_for(const Identity& runtime);

}  // namespace dgcx::druntime
