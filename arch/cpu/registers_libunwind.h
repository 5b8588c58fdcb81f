// Any other 64-bit CPU. libunwind's context holds at least the registers that a call preserves.
#pragma once

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <ucontext.h>

#include <cstddef>
#include <cstdint>

namespace dgcx::arch {

// The largest that any 64-bit Linux ABI has: POWER's 288 bytes and the 224 kept for the system.
inline constexpr size_t kRedZoneSize = 512;

struct Registers {
  unw_context_t context;
};

[[gnu::always_inline]] inline void capture(Registers& registers) {
  registers = {};  // The parts that libunwind leaves out would keep stale pointers.
  unw_getcontext(&registers.context);
}

// A callee's frame lies below the whole of its caller's.
[[gnu::noinline]] inline uintptr_t stack_pointer() {
  auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  asm volatile("" : "+r"(frame) : : "memory");
  return frame;
}

// Safe in a signal handler, as all local unwinding is.
inline uintptr_t stack_pointer_in(const ucontext_t& context) {
  unw_cursor_t cursor;
  unw_word_t pointer = 0;
  unw_init_local2(&cursor, reinterpret_cast<unw_context_t*>(const_cast<ucontext_t*>(&context)),
                  UNW_INIT_SIGNAL_FRAME);
  unw_get_reg(&cursor, UNW_REG_SP, &pointer);
  return pointer;
}

}  // namespace dgcx::arch
