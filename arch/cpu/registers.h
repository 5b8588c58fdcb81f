// Puts the calling thread's registers on its stack, where a conservative scan finds them.
//
// Each back end provides:
//   Registers                     room for every register that a call preserves
//   capture(Registers&)           fills it, inlined into the function that owns it
//   stack_pointer()               an address at or below that function's whole frame
//   stack_pointer_in(ucontext_t)  where the stack stood when a signal arrived
//   kRedZoneSize                  the bytes below the stack pointer that a leaf function may use
//
// A register that the function has already overwritten was saved in its frame, so scanning up from
// stack_pointer() sees every value that its callers hold. The other registers matter only to a
// thread that a signal has stopped, and the kernel puts them all in the signal's frame.
#pragma once

#include "config.h"

#include DGCX_REGISTERS_HEADER
