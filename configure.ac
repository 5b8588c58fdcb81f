AC_PREREQ([2.69])
AC_INIT([dgcx], [0.1.0])
AC_CONFIG_SRCDIR([gcx/cycle/collections.cc])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_AWK
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
dnl The archive is position-independent, so that it can go into a PIE or a plugin.
LT_INIT([pic-only disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
AC_LANG([C++])

DGCX_PLATFORM
DGCX_LEAST_GLIBC
DGCX_COMPILER
DGCX_REGISTERS
DGCX_ATOMICS
DGCX_FILTER
DGCX_GLIBC
DGCX_DEFAULT_MODE_OPTION
DGCX_OPTIONAL_PARTS

AC_CONFIG_FILES([Makefile dgcx.pc druntime/libdgcx.map])
AC_OUTPUT
