# DGCX_COMPILER: checks for C++20, and sets WARNING_FLAGS, UNLOADABLE_FLAGS, LEAF_FLAGS and
# PACKING_FLAGS.
AC_DEFUN([DGCX_COMPILER], [
  AC_MSG_CHECKING([whether $CXX supports C++20])
  dgcx_saved_flags=$CXXFLAGS
  CXXFLAGS="$CXXFLAGS -std=c++20"
  AC_COMPILE_IFELSE(
    [AC_LANG_PROGRAM([[#include <atomic>
                       #include <span>
                       enum class E { kOne };]],
                     [[using enum E; int n = 0; return std::atomic_ref(n).load();]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([dgcx needs a C++20 compiler, such as GCC 11 or later])])

  # One "unique" symbol from a standard header would keep a plugin that links dgcx from unloading.
  CXXFLAGS="$dgcx_saved_flags -Werror -fno-gnu-unique"
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [UNLOADABLE_FLAGS=-fno-gnu-unique])
  AC_SUBST([UNLOADABLE_FLAGS])

  # The fast paths call nothing that returns to them, so no exception passes through their frames.
  CXXFLAGS="$dgcx_saved_flags -Werror -momit-leaf-frame-pointer"
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [LEAF_FLAGS=-momit-leaf-frame-pointer])
  AC_SUBST([LEAF_FLAGS])
  CXXFLAGS=$dgcx_saved_flags

  # Static TLS is scarce for a library that dlopen() loads, so none is spent on padding.
  dgcx_saved_flags=$LDFLAGS
  LDFLAGS="$LDFLAGS -Wl,--sort-section=alignment"
  AC_LINK_IFELSE([AC_LANG_PROGRAM()], [PACKING_FLAGS=-Wl,--sort-section=alignment])
  AC_SUBST([PACKING_FLAGS])
  LDFLAGS=$dgcx_saved_flags

  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
  WARNING_FLAGS="-Wall -Wextra"
  AS_IF([test "$enable_werror" = yes], [WARNING_FLAGS="$WARNING_FLAGS -Werror"])
  AC_SUBST([WARNING_FLAGS])

  AC_ARG_ENABLE([checks],
    [AS_HELP_STRING([--enable-checks], [assert the order of locks, and compile each file alone])])
  AS_IF([test "$enable_checks" = yes], [dgcx_checked=1], [dgcx_checked=0])
  AC_DEFINE_UNQUOTED([DGCX_CHECKED], [$dgcx_checked], [1 in a checked build, or else 0.])
  AM_CONDITIONAL([RELEASE], [test "$enable_checks" != yes])
])
