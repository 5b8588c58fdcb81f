noinst_LTLIBRARIES += libthread.la
libthread_la_CXXFLAGS = $(guest_cxxflags)
libthread_la_SOURCES = \
  thread/alibi.cc thread/alibi.h thread/errand_thread.cc thread/errand_thread.h thread/gate.cc \
  thread/gate.h thread/imports.cc thread/imports.h \
  thread/loaded_objects.cc thread/loaded_objects.h thread/presence.h \
  thread/region.cc thread/region.h thread/registry.cc thread/registry.h thread/residence.cc \
  thread/residence.h thread/service.cc thread/service.h thread/stop_signals.cc \
  thread/stop_signals.h thread/stopper.cc thread/stopper.h thread/straggler.cc thread/straggler.h \
  thread/ring_watch.cc thread/ring_watch.h \
  thread/whereabouts.cc thread/whereabouts.h thread/world.cc thread/world.h

# The libc wrappers. They are in no archive, or a fully static link would pull them in.
noinst_LTLIBRARIES += libwrappers.la
libwrappers_la_CXXFLAGS = $(guest_cxxflags)
libwrappers_la_SOURCES = \
  thread/wrappers/handlers.cc thread/wrappers/masks.cc thread/wrappers/next_definition.cc \
  thread/wrappers/next_definition.h thread/wrappers/waits.cc thread/wrappers/waits.h

link_parts += parts/dgcx-waits.o parts/libdgcx-waits.so parts/libdgcx-waits.a
EXTRA_DIST += thread/wrappers/waits.ld

parts/dgcx-waits.o: libwrappers.la
	$(AM_V_GEN)$(MKDIR_P) parts && $(CC) -r -nostdlib -o $@ -Wl,--whole-archive .libs/libwrappers.a
parts/libdgcx-waits.so: thread/wrappers/waits.ld
	$(AM_V_GEN)$(MKDIR_P) parts && cp -f $(srcdir)/thread/wrappers/waits.ld $@
parts/libdgcx-waits.a:
	$(AM_V_GEN)$(MKDIR_P) parts && $(AR) cr $@
