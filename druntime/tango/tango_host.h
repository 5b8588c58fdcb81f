#pragma once

namespace dgcx::druntime::tango {

// Only the first call does anything. Exits if there is no room for a heap.
void start();

// For thread_symbols.cc: the host has no thread list, so dgcx's own decides who is stopped.
void use_own_threads();

// Whether the host's delegates take their arguments last to first, as DMD's do.
bool host_reverses_arguments();

// D1 exceptions follow frame pointers and run no C++ cleanup, so one that leaves a finalizer leaves
// its thread marked as finalizing. Every call that this could affect first puts that right.
void recover_from_finalizer_throw();

}  // namespace dgcx::druntime::tango
