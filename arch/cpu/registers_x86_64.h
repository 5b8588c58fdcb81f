// System V x86-64. A call preserves six integer registers and no vector register.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

namespace dgcx::arch {

inline constexpr size_t kRedZoneSize = 128;

struct Registers {
  uintptr_t words[6];
};

[[gnu::always_inline]] inline void capture(Registers& registers) {
  asm volatile(
      "movq %%rbx, 0(%0)\n"
      "movq %%rbp, 8(%0)\n"
      "movq %%r12, 16(%0)\n"
      "movq %%r13, 24(%0)\n"
      "movq %%r14, 32(%0)\n"
      "movq %%r15, 40(%0)\n"
      :
      : "a"(registers.words)
      : "memory");
}

[[gnu::always_inline]] inline uintptr_t stack_pointer() {
  uintptr_t pointer = 0;
  asm volatile("movq %%rsp, %0" : "=r"(pointer) : : "memory");
  return pointer;
}

inline uintptr_t stack_pointer_in(const ucontext_t& context) {
  return context.uc_mcontext.gregs[REG_RSP];
}

}  // namespace dgcx::arch
