# DGCX_LEAST_GLIBC: refuses a C library or kernel headers that are too old.
AC_DEFUN([DGCX_LEAST_GLIBC], [
  dnl From 2.34, threads and dlsym are in libc itself, which `dgcx flags` and the wrappers count on.
  AC_MSG_CHECKING([for glibc 2.34 or later])
  AC_COMPILE_IFELSE(
    [AC_LANG_PROGRAM([[#include <features.h>
                       #if !defined __GLIBC__ || __GLIBC__ * 1000 + __GLIBC_MINOR__ < 2034
                       #error
                       #endif]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([dgcx needs glibc 2.34 or later, as in Debian 12, Ubuntu 22.04 and RHEL 9])])
  AC_CHECK_DECL([SYS_close_range], [],
    [AC_MSG_ERROR([dgcx needs the headers of Linux 5.9 or later (Debian: linux-libc-dev)])],
    [[#include <sys/syscall.h>]])
])
