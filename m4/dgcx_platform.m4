# DGCX_PLATFORM: refuses targets that the collector cannot serve.
AC_DEFUN([DGCX_PLATFORM], [
  AS_CASE([$host_os], [linux*], [], [AC_MSG_ERROR([dgcx runs only on Linux, not on $host_os])])
  AC_CHECK_SIZEOF([void *])
  AS_IF([test "$ac_cv_sizeof_void_p" != 8], [AC_MSG_ERROR([dgcx needs a 64-bit target])])
])
