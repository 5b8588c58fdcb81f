// A runtime that is linked statically and not exported. The loader knows none of its names.
#pragma once

#include <cstdint>

#include "druntime/d/symbols.h"

namespace dgcx::druntime {

// For a preloaded dgcx, before the program's constructors. Reads the names from the program's file,
// and adopts the runtime or says why not. False if `linked` is all that there is.
bool meet_hidden_runtime(const SymbolAddresses& linked);

// Says so if the library that holds this address has one. Nothing would tell dgcx when that goes
// away again, so it is not adopted.
void report_hidden_runtime_at(uintptr_t address);

}  // namespace dgcx::druntime
