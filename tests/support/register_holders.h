// For each register that can hold a pointer, a function that keeps a value in that register alone.
// They take the value inverted, so that no other register or stack slot ever has it. Include this
// in one file of a program.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

namespace dgcx {

// Holds the value while it calls action(). For the registers that a call preserves.
struct CallingHolder {
  const char* name;
  void (*hold)(uintptr_t inverted, void (*action)());
};

// Sets the flag to 1, and holds the value until the flag changes. For every register.
struct SpinningHolder {
  const char* name;
  void (*hold)(uintptr_t inverted, std::atomic<int>* flag);
};

// clang-format off
asm(R"(
.macro holder table, name
  .pushsection .rodata
  1: .asciz "\name"
  .popsection
  .pushsection \table, "aw"
  .balign 8
  .quad 1b, 2f
  .popsection
  .balign 4
  2:
.endm
.pushsection .text
)"
#if defined(__x86_64__)
R"(
.irp r, rbx, rbp, r12, r13, r14, r15
  holder calling_holders, \r
  push %\r; mov %rdi, %\r; not %\r; call *%rsi; pop %\r; ret
.endr
.irp r, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
  holder spinning_holders, \r
  push %\r
  .ifc \r, rsi
    mov %rsi, %rdx; mov %rdi, %rsi; not %rsi; movl $1, (%rdx); 3: cmpl $1, (%rdx); je 3b
  .else
    mov %rdi, %\r; not %\r; movl $1, (%rsi); 3: cmpl $1, (%rsi); je 3b
  .endif
  pop %\r; ret
.endr
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  holder spinning_holders, xmm\n
  not %rdi; movq %rdi, %xmm\n; pslldq $8, %xmm\n; not %rdi
  movl $1, (%rsi); 3: cmpl $1, (%rsi); je 3b
  pxor %xmm\n, %xmm\n; ret
  holder spinning_holders, ymm\n
  not %rdi; vmovq %rdi, %xmm\n; vperm2f128 $8, %ymm\n, %ymm\n, %ymm\n; not %rdi
  movl $1, (%rsi); 3: cmpl $1, (%rsi); je 3b
  vzeroall; ret
.endr
.irp n, 0, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  holder spinning_holders, zmm\n
  mov $128, %eax; kmovw %eax, %k1; not %rdi; vpbroadcastq %rdi, %zmm\n{%k1}{z}; not %rdi
  movl $1, (%rsi); 3: cmpl $1, (%rsi); je 3b
  vpxorq %zmm\n, %zmm\n, %zmm\n; vzeroupper; ret
.endr
holder spinning_holders, red_zone
  mov %rdi, -128(%rsp); notq -128(%rsp); movl $1, (%rsi); 3: cmpl $1, (%rsi); je 3b
  movq $0, -128(%rsp); ret
)"
#elif defined(__aarch64__)
R"(
.macro spin flag, scratch
  mov \scratch, #1; str \scratch, [\flag]; 3: ldr \scratch, [\flag]; cmp \scratch, #1; b.eq 3b
.endm
.irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
  holder calling_holders, x\n
  stp x\n, x30, [sp, #-16]!; mvn x\n, x0; blr x1; ldp x\n, x30, [sp], #16; ret
.endr
.irp n, 8, 9, 10, 11, 12, 13, 14, 15
  holder calling_holders, d\n
  str d\n, [sp, #-16]!; str x30, [sp, #8]; mvn x0, x0; fmov d\n, x0; mov x0, #0; blr x1
  ldr x30, [sp, #8]; ldr d\n, [sp], #16; ret
.endr
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
  holder spinning_holders, x\n
  str x\n, [sp, #-16]!
  .if \n < 3
    mov x3, x1; mvn x\n, x0; spin x3, w4
  .else
    mvn x\n, x0; spin x1, w2
  .endif
  ldr x\n, [sp], #16; ret
.endr
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  holder spinning_holders, v\n
  str q\n, [sp, #-16]!; mvn x0, x0; mov v\n\().d[1], x0; mov x0, #0; spin x1, w2
  ldr q\n, [sp], #16; ret
.endr
)"
#elif defined(__riscv)
R"(
.macro spin flag, scratch
  li \scratch, 1; sw \scratch, 0(\flag); 3: lw \scratch, 0(\flag); addi \scratch, \scratch, -1; beqz \scratch, 3b
.endm
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
  holder calling_holders, s\n
  addi sp, sp, -16; sd s\n, 0(sp); sd ra, 8(sp); not s\n, a0; jalr a1
  ld s\n, 0(sp); ld ra, 8(sp); addi sp, sp, 16; ret
  holder calling_holders, fs\n
  addi sp, sp, -16; fsd fs\n, 0(sp); sd ra, 8(sp); not a0, a0; fmv.d.x fs\n, a0; li a0, 0; jalr a1
  fld fs\n, 0(sp); ld ra, 8(sp); addi sp, sp, 16; ret
.endr
.irp n, 1, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  holder spinning_holders, x\n
  addi sp, sp, -16; sd x\n, 0(sp)
  .if \n == 11 || \n == 12
    mv a3, a1; not x\n, a0; spin a3, a4
  .else
    not x\n, a0; spin a1, a2
  .endif
  ld x\n, 0(sp); addi sp, sp, 16; ret
.endr
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  holder spinning_holders, f\n
  addi sp, sp, -16; fsd f\n, 0(sp); not a0, a0; fmv.d.x f\n, a0; li a0, 0; spin a1, a2
  fld f\n, 0(sp); addi sp, sp, 16; ret
.endr
)"
#endif
".popsection");
// clang-format on

// The linker marks out the two tables. On a CPU with no holders they are empty.
extern "C" [[gnu::weak]] const CallingHolder __start_calling_holders[], __stop_calling_holders[];
extern "C" [[gnu::weak]] const SpinningHolder __start_spinning_holders[], __stop_spinning_holders[];

inline std::span<const CallingHolder> calling_holders() {
  return {__start_calling_holders, __stop_calling_holders};
}
inline std::span<const SpinningHolder> spinning_holders() {
  return {__start_spinning_holders, __stop_spinning_holders};
}

inline bool cpu_has([[maybe_unused]] const SpinningHolder& holder) {
#if defined(__x86_64__)
  if (holder.name[0] == 'y') return __builtin_cpu_supports("avx");
  if (holder.name[0] == 'z') return __builtin_cpu_supports("avx512f");
#endif
  return true;
}

}  // namespace dgcx
