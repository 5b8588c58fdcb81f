# The table of runtime markers, which the dgcx program shares.
noinst_LTLIBRARIES += libidentity.la
libidentity_la_CXXFLAGS = $(guest_cxxflags)
libidentity_la_SOURCES = druntime/identity.cc druntime/identity.h druntime/symbols.h

noinst_LTLIBRARIES += libfrontend.la
libfrontend_la_CXXFLAGS = $(guest_cxxflags)
libfrontend_la_SOURCES = \
  druntime/abi.h druntime/adoption.cc druntime/adoption.h druntime/allocators.cc \
  druntime/allocators.h druntime/anchor.h druntime/arrays.cc druntime/arrays.h \
  druntime/block_layout.h druntime/druntime_host.cc druntime/druntime_host.h \
  druntime/environment.cc druntime/environment.h druntime/finalization.cc \
  druntime/finalization.h druntime/gc_object.cc druntime/gc_object.h druntime/gcopt.cc \
  druntime/gcopt.h druntime/linked_symbols.cc druntime/methods.cc druntime/methods.h \
  druntime/runtime.cc druntime/runtime.h druntime/startup.h druntime/vtable.cc druntime/vtable.h

noinst_LTLIBRARIES += libstartup.la
libstartup_la_CXXFLAGS = $(guest_cxxflags)
libstartup_la_SOURCES = druntime/startup.cc

# Not for the archive, where it would clash with a static runtime.
noinst_LTLIBRARIES += libpreload.la
libpreload_la_CXXFLAGS = $(guest_cxxflags)
libpreload_la_SOURCES = druntime/preload.cc

collector_layers = libgcx.la libthread.la libarch.la libbase.la

# With no C++ source of its own, the library is linked by the C compiler, without libstdc++.
lib_LTLIBRARIES = libdgcx.la
libdgcx_la_SOURCES =
libdgcx_la_LIBADD = libpreload.la $(libdgcx_a_LIBADD)
libdgcx_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,now,-z,defs \
  -Wl,--version-script=$(srcdir)/druntime/libdgcx.map
EXTRA_libdgcx_la_DEPENDENCIES = druntime/libdgcx.map
EXTRA_DIST += druntime/libdgcx.map

# merge_archives OUTPUT CONVENIENCE_LIBRARY...
merge_archives = merge() { \
    { echo "create $$1"; shift; \
      for la; do echo "addlib .libs/$${la%.la}.a"; done; \
      echo save; \
    } | $(AR) -M; \
  }; merge

lib_LIBRARIES = libdgcx.a
libdgcx_a_SOURCES =
libdgcx_a_AR = $(merge_archives)
libdgcx_a_LIBADD = libstartup.la libfrontend.la libidentity.la $(collector_layers)
