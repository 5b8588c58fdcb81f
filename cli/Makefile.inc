cli_sources = \
  cli/diff/comparison.cc cli/diff/comparison.h cli/diff/diff.cc cli/diff/diff.h \
  cli/diff/difference.cc cli/diff/difference.h cli/diff/evidence.cc cli/diff/evidence.h \
  cli/diff/input.cc cli/diff/input.h cli/diff/pauses.cc cli/diff/pauses.h cli/diff/recording.cc \
  cli/diff/recording.h cli/diff/report.cc cli/diff/report.h cli/diff/runner.cc cli/diff/runner.h \
  cli/diff/server.cc cli/diff/server.h cli/doctor/doctor.cc cli/doctor/doctor.h \
  cli/doctor/finding.h cli/doctor/program.cc cli/doctor/system.cc cli/flags.cc cli/flags.h \
  cli/heap/census.cc cli/heap/census.h cli/heap/devtools.cc cli/heap/devtools.h \
  cli/heap/dominators.cc cli/heap/dominators.h cli/heap/graph.cc cli/heap/graph.h \
  cli/heap/growth.cc cli/heap/growth.h cli/heap/heap.cc cli/heap/heap.h cli/heap/holders.cc \
  cli/heap/holders.h cli/heap/layouts.cc cli/heap/layouts.h cli/heap/paths.cc cli/heap/paths.h \
  cli/heap/request.cc cli/heap/request.h cli/heap/retention.cc cli/heap/retention.h \
  cli/heap/root_names.cc cli/heap/root_names.h cli/log/advice.cc cli/log/advice.h cli/log/json.cc \
  cli/log/log.cc cli/log/log.h cli/log/page.cc cli/log/page.h cli/log/report.cc cli/log/report.h \
  cli/log/summary.cc cli/log/summary.h cli/log/totals.cc cli/log/totals.h cli/log/trace.cc \
  cli/log/trace.h cli/profile/allocations.cc cli/profile/allocations.h cli/profile/pprof.cc \
  cli/profile/pprof.h cli/profile/profile.cc cli/profile/profile.h cli/profile/sites.cc \
  cli/profile/sites.h cli/records/output_file.cc cli/records/output_file.h cli/records/reader.cc \
  cli/records/reader.h cli/records/recorded_run.cc cli/records/recorded_run.h \
  cli/records/siblings.cc cli/records/siblings.h cli/show/figures.cc cli/show/figures.h \
  cli/show/printable.cc cli/show/printable.h cli/show/progress.cc cli/show/progress.h \
  cli/show/table.cc cli/show/table.h cli/status/pages.cc cli/status/pages.h cli/status/process.cc \
  cli/status/process.h cli/status/reading.cc cli/status/reading.h cli/status/status.cc \
  cli/status/status.h cli/symbols/aggregates.cc cli/symbols/aggregates.h cli/symbols/binary.cc \
  cli/symbols/binary.h cli/symbols/call_site.cc cli/symbols/call_site.h cli/symbols/entries.h \
  cli/symbols/modules.cc cli/symbols/modules.h cli/symbols/names.cc cli/symbols/names.h \
  cli/symbols/source_map.cc cli/symbols/source_map.h
units/cli.cc: $(cli_sources) cli/Makefile.inc
	$(write_unit)
EXTRA_DIST += $(cli_sources)

if WITH_CLI
# What it takes to start a program.
noinst_LTLIBRARIES += liblaunch.la
liblaunch_la_CPPFLAGS = $(AM_CPPFLAGS) -DDGCX_BINDIR='"$(bindir)"' -DDGCX_LIBDIR='"$(libdir)"'
liblaunch_la_LIBADD = libidentity.la libbase.la
liblaunch_la_SOURCES = \
  cli/descriptor.h cli/failure.h cli/inspection.cc cli/inspection.h \
  cli/installation.cc cli/installation.h cli/launch.cc cli/launch.h cli/records/destination.cc \
  cli/records/destination.h cli/run.cc cli/run.h

bin_PROGRAMS = dgcx
dgcx_SOURCES = cli/front.cc
# Loading libstdc++ would take longer than all that `dgcx run` adds to a program.
dgcx_LDFLAGS = $(AM_LDFLAGS) -static-libstdc++ -static-libgcc -Wl,--gc-sections
dgcx_LDADD = liblaunch.la

noinst_LTLIBRARIES += libcli.la
libcli_la_CPPFLAGS = $(AM_CPPFLAGS) $(JSON_CFLAGS) $(REPORTS_CFLAGS)
libcli_la_LIBADD = liblaunch.la libarch.la $(REPORTS_LIBS)
if RELEASE
nodist_libcli_la_SOURCES = units/cli.cc
else
libcli_la_SOURCES = $(cli_sources)
endif

toolsdir = $(pkglibdir)
tools_PROGRAMS = dgcx-tools
dgcx_tools_SOURCES = cli/main.cc
dgcx_tools_CPPFLAGS = $(AM_CPPFLAGS) $(CLI11_CFLAGS)
dgcx_tools_LDADD = libcli.la -liberty
endif
