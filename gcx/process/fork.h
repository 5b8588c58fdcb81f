// Makes the collector whole again in the child of a fork, which has only the thread that forked.
//
// fork() runs handlers, which hold the collector still meanwhile: they take every lock that another
// thread could be holding, so the child inherits no work half done. _Fork() and clone() run none,
// and a program with one thread may use them freely. The collector's own threads then vanish in the
// middle of anything, and the child repairs that once its ForkAlarm has gone off.
#pragma once

#include "gcx/process/parts.h"

namespace dgcx::gcx {

void before_fork(Parts& parts);
void after_fork_in_parent(Parts& parts);
void after_fork_in_child(Parts& parts);

[[gnu::cold]] void recover_from_unannounced_fork(Parts& parts);

// A program that suspends its own threads needs the same stillness. See gcx/collector.h.
void with_held_still(Parts& parts, FunctionRef<void()> work);

}  // namespace dgcx::gcx
