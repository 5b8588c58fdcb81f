# DGCX_REGISTERS: chooses the back end that captures registers, and sets UNWIND_LIBS.
AC_DEFUN([DGCX_REGISTERS], [
  AC_ARG_WITH([registers],
    [AS_HELP_STRING([--with-registers=asm|libunwind],
                    [how to capture registers (default: asm on x86-64, AArch64 and RISC-V)])])
  AS_CASE([${with_registers:-auto}:$host_cpu],
    [auto:x86_64 | auto:aarch64 | auto:riscv64 | asm:x86_64 | asm:aarch64 | asm:riscv64],
      [REGISTERS=$host_cpu],
    [auto:* | libunwind:*], [REGISTERS=libunwind],
    [asm:*], [AC_MSG_ERROR([there is no assembly for $host_cpu; use --with-registers=libunwind])],
    [AC_MSG_ERROR([bad value '$with_registers' for --with-registers; give asm or libunwind])])
  AC_DEFINE_UNQUOTED([DGCX_REGISTERS_HEADER], ["arch/cpu/registers_$REGISTERS.h"],
                     [The back end that captures registers.])

  AS_IF([test "$REGISTERS" = libunwind], [
    dnl The shared libunwind exports _Unwind_*, and would take over the exceptions of any process
    dnl that loads it before libgcc_s. So libgcc_s is named first, through the linker, since libtool
    dnl would reorder plain -l flags.
    AC_CHECK_HEADER([libunwind.h], [],
      [AC_MSG_ERROR([this back end needs libunwind (Debian: libunwind-dev)])])
    dgcx_link_arguments=--push-state,--no-as-needed,-lgcc_s,-lunwind,--pop-state
    UNWIND_LIBS=-Wl,$dgcx_link_arguments])
  AC_SUBST([UNWIND_LIBS])
])
