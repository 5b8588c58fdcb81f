# What it takes to find and tell a runtime, which the dgcx program shares.
noinst_LTLIBRARIES += libidentity.la
libidentity_la_CXXFLAGS = $(guest_cxxflags)
libidentity_la_SOURCES = \
  druntime/d/identify.cc druntime/d/identify.h druntime/d/identity.h druntime/d/runtime_file.cc \
  druntime/d/runtime_file.h druntime/d/symbols.h druntime/d/thread_layout.cc \
  druntime/d/thread_layout.h

# What every front end uses.
noinst_LTLIBRARIES += libcommon.la
libcommon_la_CXXFLAGS = $(guest_cxxflags)
libcommon_la_SOURCES = \
  druntime/common/abi.h druntime/common/anchor.h druntime/common/realloc.h \
  druntime/common/standalone_host.cc druntime/common/standalone_host.h druntime/common/start.cc \
  druntime/common/start.h

noinst_LTLIBRARIES += libfrontend.la
# A BlkInfo that is stored through a vector register reaches the runtime several cycles later.
libfrontend_la_CXXFLAGS = $(guest_cxxflags) -fno-tree-slp-vectorize
libfrontend_la_SOURCES = \
  druntime/d/allocators.cc druntime/d/allocators.h druntime/d/array_cache.cc \
  druntime/d/array_cache.h druntime/d/arrays.cc druntime/d/arrays.h druntime/d/block_layout.h \
  druntime/d/druntime_host.cc druntime/d/druntime_host.h druntime/d/ending.cc druntime/d/ending.h \
  druntime/d/exceptions.cc druntime/d/exceptions.h druntime/d/exit.h druntime/d/finalization.cc \
  druntime/d/finalization.h druntime/d/gc_object.cc druntime/d/gc_object.h druntime/d/gcopt.cc \
  druntime/d/gcopt.h druntime/d/libraries.cc druntime/d/libraries.h druntime/d/linked_symbols.cc \
  druntime/d/methods.cc druntime/d/methods.h druntime/d/runtime.cc druntime/d/runtime.h \
  druntime/d/runtime_thread.h druntime/d/stopping.cc druntime/d/stopping.h \
  druntime/d/thread_list.cc druntime/d/thread_list.h druntime/d/thread_roots.cc \
  druntime/d/thread_roots.h druntime/d/type_names.cc druntime/d/type_names.h druntime/d/vtable.cc \
  druntime/d/vtable.h druntime/d/array_types.cc druntime/d/array_types.h druntime/d/hooks.cc \
  druntime/d/hooks.h druntime/d/pointer_maps.cc druntime/d/pointer_maps.h druntime/d/type_info.h

# The ways in: through the runtime's registry or the C API, and each ABI under its own names.
noinst_LTLIBRARIES += libstartup.la libphobos.la libtango.la
libstartup_la_CXXFLAGS = $(guest_cxxflags)
libstartup_la_SOURCES = \
  druntime/c/c_api.cc druntime/c/c_host.cc druntime/c/c_host.h druntime/d/adoption.cc \
  druntime/d/adoption.h druntime/d/collector_choice.cc druntime/d/collector_choice.h \
  druntime/d/environment.cc druntime/d/environment.h druntime/d/hidden_runtime.cc \
  druntime/d/hidden_runtime.h druntime/d/refusal.cc druntime/d/refusal.h druntime/d/rt_options.cc \
  druntime/d/rt_options.h druntime/d/startup.cc druntime/d/startup.h \
  druntime/d/rebinding.cc druntime/d/rebinding.h druntime/d/short_cuts.h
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
libpreload_la_SOURCES = druntime/d/preload.cc

collector_layers = libgcx.la libthread.la libarch.la libbase.la
common_layers = libcommon.la librecord.la $(collector_layers)
druntime_layers = libfrontend.la libidentity.la $(common_layers)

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
libdgcx_tango_a_LIBADD = libtango.la $(common_layers)

# The Tango archive without its thread functions, which must not be found ahead of a real runtime's.
link_parts += parts/dgcx-tango.o
parts/dgcx-tango.o: libdgcx-tango.a
	$(AM_V_GEN)$(MKDIR_P) parts && cp libdgcx-tango.a $@.a && \
	  $(AR) d $@.a libtango_la-thread_symbols.o && \
	  $(CC) -r -nostdlib -o $@ -Wl,-u,dgcx_tango_anchor $@.a && rm $@.a
