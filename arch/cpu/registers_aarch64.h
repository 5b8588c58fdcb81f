// AAPCS64. A call preserves x19 to x29 and the low halves of v8 to v15.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

namespace dgcx::arch {

inline constexpr size_t kRedZoneSize = 0;

struct Registers {
  uintptr_t words[19];
};

[[gnu::always_inline]] inline void capture(Registers& registers) {
  register uintptr_t* words asm("x9") = registers.words;
  asm volatile(
      "stp x19, x20, [%0, #0]\n"
      "stp x21, x22, [%0, #16]\n"
      "stp x23, x24, [%0, #32]\n"
      "stp x25, x26, [%0, #48]\n"
      "stp x27, x28, [%0, #64]\n"
      "stp d8, d9, [%0, #80]\n"
      "stp d10, d11, [%0, #96]\n"
      "stp d12, d13, [%0, #112]\n"
      "stp d14, d15, [%0, #128]\n"
      "str x29, [%0, #144]\n"
      :
      : "r"(words)
      : "memory");
}

[[gnu::always_inline]] inline uintptr_t stack_pointer() {
  uintptr_t pointer = 0;
  asm volatile("mov %0, sp" : "=r"(pointer) : : "memory");
  return pointer;
}

inline uintptr_t stack_pointer_in(const ucontext_t& context) { return context.uc_mcontext.sp; }

}  // namespace dgcx::arch
