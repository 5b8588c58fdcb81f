# DGCX_GLIBC: finds the two details of glibc that differ between CPUs.
AC_DEFUN([DGCX_GLIBC], [
  dnl Older ports have two condition variables. dgcx wraps only the newer, under its version.
  AC_MSG_CHECKING([for the version of condition waits])
  AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[extern "C" int versioned_wait(void*, void*);
                       asm(".symver versioned_wait, pthread_cond_wait@GLIBC_2.3.2");]],
                     [[return versioned_wait(0, 0);]])],
    [dgcx_condition_version=GLIBC_2.3.2
     VERSIONED_WAITS="global: pthread_cond_wait; pthread_cond_timedwait; pthread_cond_init;"
     VERSIONED_WAITS="$VERSIONED_WAITS pthread_cond_destroy; pthread_cond_signal; pthread_cond_broadcast;"])
  AC_MSG_RESULT([${dgcx_condition_version:-the only one}])
  AC_SUBST([VERSIONED_WAITS])
  AC_DEFINE_UNQUOTED([DGCX_CONDITION_VERSION], ["$dgcx_condition_version"],
                     [The symbol version of condition waits, where there are two.])

  AS_CASE([$host_cpu],
    [x86_64 | s390x | sparc64], [dgcx_dtv_offset=8],
    [riscv64 | loongarch64], [dgcx_dtv_offset=-16],
    [powerpc64*], [dgcx_dtv_offset=-0x7008],
    [mips64*], [dgcx_dtv_offset=-0x7010],
    [dgcx_dtv_offset=0])
  AC_DEFINE_UNQUOTED([DGCX_DTV_OFFSET], [($dgcx_dtv_offset)],
                     [Where a thread's table of TLS blocks is, from the thread pointer. Checked at start-up.])
])
