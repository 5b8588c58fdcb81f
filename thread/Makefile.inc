noinst_LTLIBRARIES += libthread.la
libthread_la_CXXFLAGS = $(guest_cxxflags)
libthread_la_SOURCES = \
  thread/gate.cc thread/gate.h thread/helper.cc thread/helper.h thread/registry.cc \
  thread/registry.h
