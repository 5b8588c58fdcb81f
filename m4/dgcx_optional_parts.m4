# DGCX_OPTIONAL_PARTS: the program needs CLI11 and nlohmann/json, and the tests need GoogleTest.
# The libraries need none of them.
AC_DEFUN([DGCX_OPTIONAL_PARTS], [
  AC_ARG_ENABLE([cli], [AS_HELP_STRING([--disable-cli], [build only the libraries])])
  AS_IF([test "$enable_cli" != no],
    [PKG_CHECK_MODULES([CLI11], [CLI11 >= 2], [],
      [AC_MSG_ERROR([the dgcx program needs CLI11 (Debian: libcli11-dev); or use --disable-cli])])
     PKG_CHECK_MODULES([JSON], [nlohmann_json >= 3.9], [],
      [AC_MSG_ERROR([the dgcx program needs nlohmann/json (Debian: nlohmann-json3-dev); or use --disable-cli])])])
  AM_CONDITIONAL([WITH_CLI], [test "$enable_cli" != no])

  PKG_CHECK_MODULES([GTEST], [gtest], [dgcx_have_gtest=yes], [dgcx_have_gtest=no])
  AM_CONDITIONAL([HAVE_GTEST], [test "$dgcx_have_gtest" = yes])
])
