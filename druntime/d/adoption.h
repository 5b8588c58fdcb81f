// Makes dgcx the collector of a runtime that has not started one yet.
#pragma once

#include "druntime/common/abi.h"
#include "druntime/d/symbols.h"

namespace dgcx::druntime {

// Returns whether dgcx now serves the runtime. If it is a D runtime and dgcx should have but
// cannot, says so on standard error. Called from ELF constructors, so one thread at a time.
bool adopt(const SymbolAddresses& symbols);

// For an rt_options that arrived after the runtime did.
void adopt_options(Slice<const String>* rt_options);

// The adopted runtime has been unloaded. The next one can take over the heap.
void release_runtime();

// Whether the process has a D runtime, whoever serves it.
bool has_seen_runtime();
// Has the adopted runtime create its collector now, and not at its first allocation.
void start_adopted_collector();

// Ends the records and prints the summary, if this copy of dgcx is the one that the program chose.
void report_at_exit();

}  // namespace dgcx::druntime
