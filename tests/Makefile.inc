# Every GoogleTest program reports its cases in TAP.
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
TEST_EXTENSIONS =
AM_TESTS_ENVIRONMENT = export DGCX_BUILD='$(abs_builddir)';

PYTEST = pytest-3
# Not from the top, where pytest's workers would import the folder thread/ as Python's own module.
run_pytest = $(AM_TESTS_ENVIRONMENT) $(MKDIR_P) tests/scratch && cd tests/scratch && \
  PYTHONDONTWRITEBYTECODE=1 $(PYTEST) -c '$(abs_srcdir)/pytest.ini'

check_PROGRAMS =
TESTS = $(check_PROGRAMS)

gcx_tests = \
  tests/gcx/alloc/allocation_test.cc tests/gcx/alloc/answers_test.cc \
  tests/gcx/alloc/watcher_test.cc tests/gcx/check/checks_test.cc tests/gcx/collector_fixture.h \
  tests/gcx/cycle/collection_test.cc tests/gcx/cycle/concurrent_test.cc \
  tests/gcx/cycle/minor_test.cc tests/gcx/footprint/scavenger_test.cc \
  tests/gcx/heap/backing_test.cc tests/gcx/mutator/commons_test.cc \
  tests/gcx/heap/heap_fixture.h tests/gcx/heap/page_allocator_test.cc \
  tests/gcx/heap/page_map_test.cc tests/gcx/heap/size_class_test.cc tests/gcx/heap/thread_cache_test.cc \
  tests/gcx/mark/marking_test.cc tests/gcx/mutator/turns_test.cc tests/gcx/policy/sampler_test.cc \
  tests/gcx/policy/schedule_test.cc tests/gcx/policy/sizing_test.cc tests/gcx/process/fork_test.cc \
  tests/gcx/process/walk_test.cc tests/gcx/roots/finalizers_test.cc \
  tests/gcx/roots/standing_roots_test.cc \
  tests/gcx/roots/weak_references_test.cc tests/gcx/tracked_fixture.h

c_api_tests = \
  tests/c_api/api_test.cc tests/c_api/bait.h tests/c_api/masks_test.cc tests/c_api/roots_test.cc \
  tests/c_api/threads_test.cc tests/c_api/traces_test.cc tests/c_api/waits_test.cc

if HAVE_GTEST
check_LTLIBRARIES = libtest_support.la
libtest_support_la_SOURCES = tests/support/main.cc tests/support/register_holders.h \
  tests/support/seed.h
libtest_support_la_LIBADD = $(GTEST_LIBS)
AM_LDFLAGS = $(UNWIND_LIBS)
AM_CPPFLAGS += $(GTEST_CFLAGS)

check_PROGRAMS += tests/base_test tests/arch_test tests/thread_test tests/gcx_test \
  tests/record_test tests/druntime_test
tests_base_test_LDADD = libtest_support.la libbase.la
tests_base_test_SOURCES = \
  tests/base/bytes_test.cc tests/base/containers_test.cc tests/base/files_test.cc \
  tests/base/lock_test.cc tests/base/options_test.cc
tests_arch_test_LDADD = libtest_support.la libarch.la libbase.la
tests_arch_test_SOURCES = \
  tests/arch/cpu/range_filter_test.cc tests/arch/cpu/registers_test.cc \
  tests/arch/linux/cgroup_test.cc tests/arch/linux/machine_test.cc \
  tests/arch/linux/twin_test.cc tests/arch/linux/write_protection_test.cc
tests_thread_test_LDADD = libtest_support.la libthread.la libarch.la libbase.la
tests_thread_test_SOURCES = \
  tests/thread/gate_test.cc tests/thread/service_test.cc
tests_gcx_test_LDADD = libtest_support.la $(collector_layers)
tests_gcx_test_SOURCES = $(gcx_tests)
tests_record_test_LDADD = libtest_support.la librecord.la $(collector_layers)
tests_record_test_SOURCES = tests/record/record_test.cc
tests_druntime_test_LDADD = libtest_support.la $(druntime_layers)
tests_druntime_test_SOURCES = \
  tests/druntime/d/identity_test.cc

# The collector with its thread layer and libc wrappers, as a C program sees it.
check_PROGRAMS += tests/c_api_test
tests_c_api_test_LDADD = libtest_support.la parts/dgcx-waits.o libdgcx.a
tests_c_api_test_SOURCES = $(c_api_tests)

if WITH_CLI
check_PROGRAMS += tests/cli_test
tests_cli_test_LDADD = libtest_support.la libcli.la -liberty
tests_cli_test_SOURCES = \
  tests/cli/dominators_test.cc tests/cli/inspection_test.cc tests/cli/names_test.cc

# One after the other, since each keeps every core busy.
check-local: check-TESTS
	$(MAKE) check-integration
endif
else
check-local:
	@echo 'The unit tests need GoogleTest (Debian: libgtest-dev). Install it and configure again.'
	@false
endif

# Arguments go in INTEGRATION, as in: make check-integration INTEGRATION='-k "heap and gdc"'
INTEGRATION = -m 'not heavy'
INTEGRATION_FILES = '$(abs_srcdir)/tests/integration'
INTEGRATION_REPORT = tests/integration.xml
.PHONY: check-integration
check-integration: all
	$(run_pytest) -q -n auto --junitxml='$(abs_builddir)/$(INTEGRATION_REPORT)' \
	  $(INTEGRATION_FILES) $(INTEGRATION)

EXTRA_DIST += pytest.ini tests/conftest.py tests/integration tests/bench
CLEANFILES += tests/*.xml

clean-local:
	rm -rf tests/scratch bench planted ports

# Arguments go in BENCH, as in: make bench BENCH='--dc gdc --runs 3 trees'
.PHONY: bench
bench: all
	python3 -B $(srcdir)/tests/bench/compare.py --build . $(BENCH)

# Each builds in ports/ and runs the C++ suites, under qemu-user where it must.
port_targets = check-aarch64 check-riscv64 check-libunwind check-asan check-tsan check-checked
.PHONY: $(port_targets)
$(port_targets):
	MAKEFLAGS= DGCX_BUILD='$(abs_builddir)' $(srcdir)/scripts/port $(@:check-%=%)

# For the ports. Of the files in the folder, the compiler takes the one that suits its flags.
EXTRA_DIST += tests/support/analysis.h tests/support/precompiled.h
precompile = $(MKDIR_P) $(@D) && $(CXXCOMPILE) -x c++-header $< -o $@
.PHONY: precompiled
precompiled: precompiled.h.gch/library precompiled.h.gch/tests
precompiled.h: tests/support/precompiled.h
	$(AM_V_GEN)cp $< $@
precompiled.h.gch/library: precompiled.h
	$(AM_V_CXX)$(precompile) $(guest_cxxflags) -fPIC
precompiled.h.gch/tests: precompiled.h
	$(AM_V_CXX)$(precompile)

SOAK_SECONDS = 1200
SOAK_MODE = stw
.PHONY: soak
soak: all
	export DGCX_SOAK_SECONDS=$(SOAK_SECONDS); $(run_pytest) -s --timeout=0 \
	  '$(abs_srcdir)/tests/integration/test_threads.py::test_soak[ldc2-$(SOAK_MODE)]'
