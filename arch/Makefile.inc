noinst_LTLIBRARIES += libarch.la
# With LEAF_FLAGS, GCC inlines nothing into a function that names a CPU's features.
libarch_la_CXXFLAGS = $(filter-out $(LEAF_FLAGS),$(guest_cxxflags))
libarch_la_SOURCES = \
  arch/cpu/range_filter.cc arch/cpu/range_filter.h arch/cpu/range_filter_avx2.h \
  arch/cpu/range_filter_neon.h arch/cpu/range_filter_none.h arch/cpu/range_filter_scalar.h \
  arch/cpu/registers.h arch/cpu/registers_aarch64.h arch/cpu/registers_libunwind.h \
  arch/cpu/registers_riscv64.h arch/cpu/registers_x86_64.h arch/linux/cgroup.cc \
  arch/linux/cgroup.h arch/linux/fence.cc arch/linux/fence.h arch/linux/fork_detector.h \
  arch/linux/machine.cc arch/linux/machine.h arch/linux/proc_path.h arch/linux/readable.h \
  arch/linux/mappings.cc arch/linux/mappings.h arch/linux/own_memory.cc arch/linux/own_memory.h \
  arch/linux/twin.cc arch/linux/twin.h \
  arch/linux/signals.h arch/linux/sleeper.cc arch/linux/sleeper.h arch/linux/unseen_writers.cc \
  arch/linux/unseen_writers.h arch/linux/write_protection.cc arch/linux/write_protection.h
