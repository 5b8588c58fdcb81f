if WITH_CLI
noinst_LTLIBRARIES += libcli.la
libcli_la_CPPFLAGS = $(AM_CPPFLAGS) $(JSON_CFLAGS) \
  -DDGCX_BINDIR='"$(bindir)"' -DDGCX_LIBDIR='"$(libdir)"'
libcli_la_LIBADD = libidentity.la libbase.la
libcli_la_SOURCES = \
  cli/diff/comparison.cc cli/diff/comparison.h cli/diff/descriptor.h cli/diff/diff.cc \
  cli/diff/diff.h cli/diff/difference.cc cli/diff/difference.h cli/diff/evidence.cc \
  cli/diff/evidence.h cli/diff/input.cc cli/diff/input.h cli/diff/recording.cc \
  cli/diff/recording.h cli/diff/report.cc cli/diff/report.h cli/diff/runner.cc cli/diff/runner.h \
  cli/elf_file.cc cli/elf_file.h cli/failure.h cli/flags.cc cli/flags.h cli/inspection.cc \
  cli/inspection.h cli/installation.cc cli/installation.h cli/launch.cc cli/launch.h \
  cli/run.cc cli/run.h

bin_PROGRAMS = dgcx
dgcx_SOURCES = cli/main.cc
dgcx_CPPFLAGS = $(AM_CPPFLAGS) $(CLI11_CFLAGS)
# Loading libstdc++ would take longer than all that `dgcx run` adds to a program.
dgcx_LDFLAGS = $(AM_LDFLAGS) -static-libstdc++ -static-libgcc
dgcx_LDADD = libcli.la
endif
