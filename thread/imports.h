// The slots through which loaded objects call each other's functions.
#pragma once

#include <string_view>

#include "base/range.h"

namespace dgcx::thread {

struct Import {
  const char* name;
  uintptr_t* slot;  // Until the first call, it may lead to a stub in its own object.
  Range object;     // The one that calls.
  bool is_defined_there;
};

// Holds the loader's lock. No object may be halfway through being loaded, so this is for
// constructors.
void for_each_import(FunctionRef<void(const Import&)> visit);

// Points the slot at the replacement, if it leads to the original or is going to. Returns whether.
bool redirect(const Import& import, const void* original, const void* replacement);

// The definition that the program would get, of those that came with the process. Or null.
void* global_symbol(const char* name);
// Whether this copy of dgcx did, and so will stay for as long as any slot may lead to it.
bool came_with_process();

}  // namespace dgcx::thread
