# DGCX_REGISTERS: chooses the back end that captures registers.
AC_DEFUN([DGCX_REGISTERS], [
  AS_CASE([$host_cpu], [x86_64], [], [AC_MSG_ERROR([dgcx cannot capture registers on $host_cpu])])
  AC_DEFINE_UNQUOTED([DGCX_REGISTERS_HEADER], ["arch/registers_$host_cpu.h"],
                     [The back end that captures registers.])
])
