# What it takes to find and tell a runtime, which the dgcx program shares.
noinst_LTLIBRARIES += libidentity.la
libidentity_la_CXXFLAGS = $(guest_cxxflags)
libidentity_la_SOURCES = \
  druntime/identity.cc druntime/identity.h druntime/runtime_file.cc druntime/runtime_file.h \
  druntime/symbols.h druntime/thread_layout.cc druntime/thread_layout.h

noinst_LTLIBRARIES += libfrontend.la
# A BlkInfo that is stored through a vector register reaches the runtime several cycles later.
libfrontend_la_CXXFLAGS = $(guest_cxxflags) -fno-tree-slp-vectorize
libfrontend_la_SOURCES = \
  druntime/abi.h druntime/allocators.cc druntime/allocators.h druntime/anchor.h druntime/arrays.cc \
  druntime/arrays.h druntime/block_layout.h druntime/druntime_host.cc druntime/druntime_host.h \
  druntime/exceptions.cc druntime/exceptions.h druntime/exit.h druntime/finalization.cc \
  druntime/finalization.h druntime/gc_object.cc druntime/gc_object.h druntime/gcopt.cc \
  druntime/gcopt.h druntime/libraries.cc druntime/libraries.h druntime/linked_symbols.cc \
  druntime/methods.cc druntime/methods.h druntime/runtime.cc druntime/runtime.h \
  druntime/runtime_thread.h \
  druntime/thread_list.cc druntime/thread_list.h druntime/type_names.cc druntime/type_names.h \
  druntime/vtable.cc druntime/vtable.h druntime/watched_allocators.h

# The ways in: through the runtime's registry or the C API, and each ABI under its own names.
noinst_LTLIBRARIES += libstartup.la libphobos.la libtango.la
libstartup_la_CXXFLAGS = $(guest_cxxflags)
libstartup_la_SOURCES = \
  druntime/adoption.cc druntime/adoption.h druntime/c/c_api.cc druntime/c/c_host.cc \
  druntime/c/c_host.h druntime/environment.cc druntime/environment.h druntime/hidden_runtime.cc \
  druntime/hidden_runtime.h druntime/startup.cc druntime/startup.h
libphobos_la_CXXFLAGS = $(guest_cxxflags)
libphobos_la_SOURCES = \
  druntime/phobos/gc_symbols.cc druntime/phobos/session.cc druntime/phobos/session.h \
  druntime/phobos/thread_symbols.cc
libtango_la_CXXFLAGS = $(guest_cxxflags)
libtango_la_SOURCES = \
  druntime/tango/gc_symbols.cc druntime/tango/tango_abi.h druntime/tango/tango_host.cc \
  druntime/tango/tango_host.h druntime/tango/thread_symbols.cc

# Not for the archive, where it would clash with a static runtime.
noinst_LTLIBRARIES += libpreload.la
libpreload_la_CXXFLAGS = $(guest_cxxflags)
libpreload_la_SOURCES = druntime/preload.cc

collector_layers = libgcx.la libthread.la libarch.la libbase.la
druntime_layers = libfrontend.la libidentity.la $(collector_layers)

include_HEADERS = include/dgcx.h

# With no C++ source of its own, the library is linked by the C compiler, without libstdc++.
lib_LTLIBRARIES = libdgcx.la
libdgcx_la_SOURCES =
libdgcx_la_LIBADD = libpreload.la libwrappers.la $(libdgcx_a_LIBADD)
libdgcx_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,now,-z,defs $(PACKING_FLAGS) $(UNWIND_LIBS) \
  -Wl,--version-script=druntime/libdgcx.map
EXTRA_libdgcx_la_DEPENDENCIES = druntime/libdgcx.map

# merge_archives OUTPUT CONVENIENCE_LIBRARY...
merge_archives = merge() { \
    { echo "create $$1"; shift; \
      for la; do echo "addlib .libs/$${la%.la}.a"; done; \
      echo save; \
    } | $(AR) -M; \
  }; merge

lib_LIBRARIES = libdgcx.a libdgcx-phobos.a libdgcx-tango.a
libdgcx_a_SOURCES =
libdgcx_a_AR = $(merge_archives)
libdgcx_a_LIBADD = libstartup.la $(druntime_layers)
libdgcx_phobos_a_SOURCES =
libdgcx_phobos_a_AR = $(merge_archives)
libdgcx_phobos_a_LIBADD = libphobos.la $(druntime_layers)
libdgcx_tango_a_SOURCES =
libdgcx_tango_a_AR = $(merge_archives)
libdgcx_tango_a_LIBADD = libtango.la $(collector_layers)

# The Tango archive without its thread functions, which must not be found ahead of a real runtime's.
link_parts += parts/dgcx-tango.o
parts/dgcx-tango.o: libdgcx-tango.a
	$(AM_V_GEN)$(MKDIR_P) parts && cp libdgcx-tango.a $@.a && \
	  $(AR) d $@.a libtango_la-thread_symbols.o && \
	  $(CC) -r -nostdlib -o $@ -Wl,-u,dgcx_tango_anchor $@.a && rm $@.a
