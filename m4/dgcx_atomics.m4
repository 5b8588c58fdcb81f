# DGCX_ATOMICS: GCC 12 for RISC-V leaves atomic operations on bytes to libatomic. Call it after
# DGCX_REGISTERS, whose list of link arguments it completes.
AC_DEFUN([DGCX_ATOMICS], [
  AC_MSG_CHECKING([whether atomic bytes need libatomic])
  AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[char byte;]], [[return __atomic_exchange_n(&byte, 1, __ATOMIC_SEQ_CST);]])],
    [AC_MSG_RESULT([no])],
    [AC_MSG_RESULT([yes])
     LIBS="-latomic $LIBS"
     dgcx_link_arguments=${dgcx_link_arguments:+$dgcx_link_arguments,}-latomic])
  AC_DEFINE_UNQUOTED([DGCX_LINK_ARGUMENTS], ["$dgcx_link_arguments"],
                     [What the linker needs with the archives, separated by commas.])
])
