noinst_LTLIBRARIES += libarch.la
libarch_la_CXXFLAGS = $(guest_cxxflags)
libarch_la_SOURCES = \
  arch/machine.cc arch/machine.h arch/registers.h arch/registers_aarch64.h \
  arch/registers_libunwind.h arch/registers_riscv64.h arch/registers_x86_64.h
