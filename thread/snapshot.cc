#include "thread/snapshot.h"

#include <csignal>
#include <cstddef>

#include "arch/registers.h"
#include "base/message.h"

namespace dgcx::thread {
namespace {

bool holds(const stack_t& stack, uintptr_t address) {
  return address - address_of(stack.ss_sp) < stack.ss_size;
}

// The signal that moved the thread to its alternate stack left a context near the top of that
// stack. A context is known by its description of the alternate stack itself.
DGCX_READS_ANY_MEMORY Snapshot snapshot_on(const stack_t& alternate, uintptr_t here) {
  const uintptr_t end = address_of(alternate.ss_sp) + alternate.ss_size;
  for (uintptr_t at = round_down(end - sizeof(stack_t), kWordSize); at > here; at -= kWordSize) {
    const auto& described = *pointer_to<const stack_t>(at);
    if (described.ss_sp != alternate.ss_sp || described.ss_size != alternate.ss_size) continue;
    const uintptr_t left_at =
        arch::stack_pointer_in(*pointer_to<const ucontext_t>(at - offsetof(ucontext_t, uc_stack)));
    return {left_at - arch::kRedZoneSize, here, end};
  }
  fatal("a thread is on its alternate signal stack, but no signal took it there");
}

}  // namespace

Snapshot snapshot_from(uintptr_t here) {
  stack_t alternate{};
  sigaltstack(nullptr, &alternate);
  return holds(alternate, here) ? snapshot_on(alternate, here) : Snapshot{here};
}

Snapshot snapshot_in_handler(uintptr_t here, const ucontext_t& interrupted) {
  if (holds(interrupted.uc_stack, here)) return snapshot_on(interrupted.uc_stack, here);
  const uintptr_t top = arch::stack_pointer_in(interrupted);
  return {top, here, top};
}

}  // namespace dgcx::thread
