#include "thread/whereabouts.h"

#include <csignal>
#include <cstddef>
#include <optional>

#include "arch/cpu/registers.h"
#include "arch/linux/readable.h"

namespace dgcx::thread {
namespace {

struct Stacks {
  uintptr_t own_top;
  uintptr_t alternate_end;
};

// The signal that moved the thread to its alternate stack left a context near the top of that
// stack. A context is known by its description of the alternate stack itself.
//
// There is none if the program has given those addresses up without telling the kernel, and an
// ordinary stack has taken their place.
DGCX_READS_ANY_MEMORY std::optional<Stacks> stacks_if_on(const stack_t& alternate, uintptr_t here) {
  const uintptr_t end = address_of(alternate.ss_sp) + alternate.ss_size;
  if (here - address_of(alternate.ss_sp) >= alternate.ss_size ||
      !arch::is_readable(here, end - here))
    return {};
  for (uintptr_t at = round_down(end - sizeof(mcontext_t), kWordSize); at > here; at -= kWordSize) {
    const auto& described = *pointer_to<const stack_t>(at);
    if (described.ss_sp != alternate.ss_sp || described.ss_size != alternate.ss_size) continue;
    const auto& context = *pointer_to<const ucontext_t>(at - offsetof(ucontext_t, uc_stack));
    const uintptr_t left_at = arch::stack_pointer_in(context);
    // The kernel's context has no link, and came from another stack. Copies of the description,
    // such as the caller's own, lie among anything.
    if (&described != &alternate && context.uc_link == nullptr &&
        left_at - address_of(alternate.ss_sp) >= alternate.ss_size &&
        arch::is_readable(left_at, kWordSize))
      return Stacks{left_at - arch::kRedZoneSize, end};
  }
  return {};
}

}  // namespace

Whereabouts whereabouts_from(uintptr_t here) {
  stack_t alternate{};
  sigaltstack(nullptr, &alternate);
  const std::optional<Stacks> both = stacks_if_on(alternate, here);
  return both ? Whereabouts{both->own_top, here, both->alternate_end} : Whereabouts{here};
}

Whereabouts whereabouts_in_handler(uintptr_t here, const ucontext_t& interrupted) {
  if (const std::optional<Stacks> both = stacks_if_on(interrupted.uc_stack, here))
    return {both->own_top, here, both->alternate_end};
  const uintptr_t top = arch::stack_pointer_in(interrupted);
  return {top, here, top};
}

}  // namespace dgcx::thread
