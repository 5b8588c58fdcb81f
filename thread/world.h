// The list of attached threads, for hosts that keep none of their own.
#pragma once

#include "base/range.h"
#include "thread/registry.h"

namespace dgcx::thread {

// Makes the calling thread's stack and registers roots until it detaches or exits. Repeatable, and
// waits out a suspension. False without memory.
bool attach();
void detach();

inline bool is_attached() { return current() != nullptr && current()->stack_end != 0; }

// These nest. The caller must be attached, and stays the only attached thread running in between.
void suspend_all();
void resume_all();
bool has_suspended_all();
// For a suspension that lasts while the program runs. No stopped thread may hold a lock of dgcx's.
void leave_suspension_to_program();

// While they are suspended. The caller's registers must be on its stack above `own_stack_top`.
void scan_stacks(uintptr_t own_stack_top, RangeVisitor visit);
void for_each_attached(FunctionRef<void(const Member&)> visit);

// Around fork(), so that the child gets a whole list.
void lock_world();
void unlock_world();

}  // namespace dgcx::thread
