if WITH_CLI
noinst_LTLIBRARIES += libcli.la
libcli_la_CPPFLAGS = $(AM_CPPFLAGS) -DDGCX_BINDIR='"$(bindir)"' -DDGCX_LIBDIR='"$(libdir)"'
libcli_la_LIBADD = libidentity.la libbase.la
libcli_la_SOURCES = \
  cli/elf_file.cc cli/elf_file.h cli/failure.h cli/flags.cc cli/flags.h cli/inspection.cc \
  cli/inspection.h cli/installation.cc cli/installation.h cli/launch.cc cli/launch.h \
  cli/run.cc cli/run.h

bin_PROGRAMS = dgcx
dgcx_SOURCES = cli/main.cc
dgcx_CPPFLAGS = $(AM_CPPFLAGS) $(CLI11_CFLAGS)
dgcx_LDADD = libcli.la
endif
