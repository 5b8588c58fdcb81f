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

}  // namespace dgcx::thread
