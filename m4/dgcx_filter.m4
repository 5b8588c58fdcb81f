# DGCX_FILTER: chooses the vector form of the marker's range filter.
AC_DEFUN([DGCX_FILTER], [
  AS_CASE([$host_cpu], [x86_64], [dgcx_filter=avx2], [aarch64], [dgcx_filter=neon], [dgcx_filter=none])
  AC_DEFINE_UNQUOTED([DGCX_FILTER_HEADER], ["arch/cpu/range_filter_$dgcx_filter.h"],
                     [The vector form of the range filter.])
])
