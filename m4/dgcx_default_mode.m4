# DGCX_DEFAULT_MODE_OPTION: the mode of a program whose DGCX_OPTS names none.
AC_DEFUN([DGCX_DEFAULT_MODE_OPTION], [
  AC_ARG_WITH([default-mode],
    [AS_HELP_STRING([--with-default-mode=MODE], [stw, generational, concurrent or auto (default)])],
    [], [with_default_mode=auto])
  AS_CASE([$with_default_mode], [stw | generational | concurrent | auto], [],
    [AC_MSG_ERROR([unknown mode '$with_default_mode'; give stw, generational, concurrent or auto])])
  AC_DEFINE_UNQUOTED([DGCX_DEFAULT_MODE], ["$with_default_mode"], [The default of the mode option.])
])
