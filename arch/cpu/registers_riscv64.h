// RISC-V LP64D. A call preserves s0 to s11 and fs0 to fs11, and no vector register.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

namespace dgcx::arch {

inline constexpr size_t kRedZoneSize = 0;

struct Registers {
  uintptr_t words[24];
};

[[gnu::always_inline]] inline void capture(Registers& registers) {
  register uintptr_t* words asm("t0") = registers.words;
  asm volatile(
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n"
      "sd s\\n, 8 * \\n(%0)\n"
      "fsd fs\\n, 96 + 8 * \\n(%0)\n"
      ".endr\n"
      :
      : "r"(words)
      : "memory");
}

[[gnu::always_inline]] inline uintptr_t stack_pointer() {
  uintptr_t pointer = 0;
  asm volatile("mv %0, sp" : "=r"(pointer) : : "memory");
  return pointer;
}

inline uintptr_t stack_pointer_in(const ucontext_t& context) {
  return context.uc_mcontext.__gregs[REG_SP];
}

}  // namespace dgcx::arch
