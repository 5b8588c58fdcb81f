# DGCX_OPTIONAL_PARTS: the program needs CLI11, nlohmann/json, libdw, zlib and libiberty, and the
# tests need GoogleTest and RapidCheck. The libraries need none of them.
AC_DEFUN([DGCX_OPTIONAL_PARTS], [
  AC_ARG_ENABLE([cli], [AS_HELP_STRING([--disable-cli], [build only the libraries])])
  AS_IF([test "$enable_cli" != no],
    [PKG_CHECK_MODULES([CLI11], [CLI11 >= 2], [],
      [AC_MSG_ERROR([the dgcx program needs CLI11 (Debian: libcli11-dev); or use --disable-cli])])
     PKG_CHECK_MODULES([JSON], [nlohmann_json >= 3.9], [],
      [AC_MSG_ERROR([the dgcx program needs nlohmann/json (Debian: nlohmann-json3-dev); or use --disable-cli])])
     PKG_CHECK_MODULES([REPORTS], [libdw libelf zlib], [],
      [AC_MSG_ERROR([the dgcx program needs libdw and zlib (Debian: libdw-dev zlib1g-dev); or use --disable-cli])])
     AC_CHECK_HEADER([libiberty/demangle.h], [],
      [AC_MSG_ERROR([the dgcx program needs libiberty (Debian: libiberty-dev); or use --disable-cli])],
      [#define HAVE_DECL_BASENAME 1])])
  AM_CONDITIONAL([WITH_CLI], [test "$enable_cli" != no])

  PKG_CHECK_MODULES([GTEST], [gtest], [dgcx_have_gtest=yes], [dgcx_have_gtest=no])
  AM_CONDITIONAL([HAVE_GTEST], [test "$dgcx_have_gtest" = yes])

  dnl Debian's RapidCheck has no pkg-config file. Linking finds out whether it is for this CPU.
  AC_CACHE_CHECK([for RapidCheck], [dgcx_cv_have_rapidcheck], [
    dgcx_saved_libs=$LIBS
    LIBS="-lrapidcheck $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <rapidcheck/Random.h>]], [[rc::Random().next();]])],
      [dgcx_cv_have_rapidcheck=yes], [dgcx_cv_have_rapidcheck=no])
    LIBS=$dgcx_saved_libs])
  AM_CONDITIONAL([HAVE_RAPIDCHECK], [test "$dgcx_cv_have_rapidcheck" = yes])
])
