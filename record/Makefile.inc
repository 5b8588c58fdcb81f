noinst_LTLIBRARIES += librecord.la
librecord_la_CXXFLAGS = $(guest_cxxflags)
librecord_la_SOURCES = \
  record/allocations.cc record/allocations.h record/collection_log.cc \
  record/collection_log.h record/file_pattern.cc record/file_pattern.h record/formats.h \
  record/heap_graph.cc record/heap_graph.h record/modules.cc record/modules.h record/profile.cc \
  record/profile.h record/record_buffer.cc record/record_buffer.h record/record_file.cc \
  record/record_file.h record/recorder.cc record/recorder.h record/snapshot.cc record/snapshot.h \
  record/snapshot_service.cc record/snapshot_service.h record/strides.h record/summary.cc \
  record/summary.h record/type_table.cc record/type_table.h record/copy_of_process.cc \
  record/copy_of_process.h record/idle_watch.cc record/idle_watch.h record/live_settings.cc \
  record/status_board.cc record/status_board.h record/status_format.h record/visitors.cc \
  record/visitors.h
