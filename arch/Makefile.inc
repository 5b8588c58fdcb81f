noinst_LTLIBRARIES += libarch.la
libarch_la_CXXFLAGS = $(guest_cxxflags)
libarch_la_SOURCES = \
  arch/cgroup.cc arch/cgroup.h arch/fence.cc arch/fence.h arch/fork_detector.h arch/machine.cc \
  arch/machine.h arch/range_filter.cc arch/range_filter.h arch/range_filter_avx2.h \
  arch/range_filter_neon.h arch/range_filter_none.h arch/range_filter_scalar.h arch/readable.h \
  arch/registers.h arch/registers_aarch64.h arch/registers_libunwind.h arch/registers_riscv64.h \
  arch/registers_x86_64.h arch/signals.h arch/sleeper.cc arch/sleeper.h arch/unseen_writers.cc \
  arch/unseen_writers.h \
  arch/write_protection.cc arch/write_protection.h
