noinst_LTLIBRARIES += libgcx.la
libgcx_la_CXXFLAGS = $(guest_cxxflags)
if RELEASE
nodist_libgcx_la_SOURCES = units/gcx.cc
else
libgcx_la_SOURCES = $(gcx_sources)
endif
units/gcx.cc: $(gcx_sources) gcx/Makefile.inc
	$(write_unit)
EXTRA_DIST += $(gcx_sources)
gcx_sources = \
  gcx/allocation.cc gcx/allocation.h gcx/blocks.cc gcx/blocks.h gcx/breather.h gcx/check/checks.h \
  gcx/check/invariants.cc gcx/check/invariants.h gcx/check/poison.h gcx/check/shadow.cc \
  gcx/check/shadow.h gcx/check/verifier.cc gcx/check/verifier.h gcx/collection.cc gcx/collection.h \
  gcx/concurrent_mark.cc gcx/concurrent_mark.h gcx/cycle.cc gcx/cycle.h gcx/driver.cc gcx/driver.h \
  gcx/finalizer_queue.cc gcx/finalizer_queue.h gcx/finalizers.cc gcx/finalizers.h gcx/footprint.cc \
  gcx/footprint.h gcx/fork.cc gcx/fork.h gcx/heap/address_space.cc gcx/heap/address_space.h \
  gcx/heap/bins.h gcx/heap/block.h gcx/heap/discarder.cc gcx/heap/discarder.h gcx/heap/headroom.h \
  gcx/heap/heap.cc gcx/heap/heap.h gcx/heap/nursery.h gcx/heap/page_allocator.cc \
  gcx/heap/page_allocator.h gcx/heap/page_map.h gcx/heap/reservation.h gcx/heap/size_class.h \
  gcx/heap/span_supply.cc gcx/heap/span_supply.h gcx/heap/span_table.cc gcx/heap/span_table.h \
  gcx/heap/state_arrays.h gcx/heap/states.h gcx/heap/thread_cache.cc gcx/heap/thread_cache.h \
  gcx/host.h gcx/limits.cc gcx/limits.h gcx/mark/marker.cc gcx/mark/marker.h \
  gcx/mark/marking_team.cc gcx/mark/marking_team.h gcx/mark/shared_work.cc gcx/mark/shared_work.h \
  gcx/mark/work.h gcx/mutator.cc gcx/mutator.h gcx/observers.h gcx/pacer.h gcx/pause.h \
  gcx/process.cc gcx/process.h gcx/record/block_types.h gcx/record/collection_log.cc \
  gcx/record/collection_log.h gcx/record/file_pattern.cc gcx/record/file_pattern.h \
  gcx/record/formats.h gcx/record/heap_graph.cc gcx/record/heap_graph.h gcx/record/modules.cc \
  gcx/record/modules.h gcx/record/profile.cc gcx/record/profile.h gcx/record/record_buffer.cc \
  gcx/record/record_buffer.h gcx/record/record_file.cc gcx/record/record_file.h \
  gcx/record/records.cc gcx/record/records.h gcx/record/sampler.h gcx/record/snapshot.cc \
  gcx/record/snapshot.h gcx/record/snapshot_service.cc gcx/record/snapshot_service.h \
  gcx/record/type_table.cc gcx/record/type_table.h gcx/record/watch.cc gcx/record/watch.h \
  gcx/residence.cc gcx/residence.h gcx/root_sink.h gcx/roots.cc gcx/roots.h gcx/scavenger.cc \
  gcx/scavenger.h gcx/schedule.cc gcx/schedule.h gcx/sizing.cc gcx/sizing.h gcx/standalone_host.cc \
  gcx/standalone_host.h gcx/statistics.cc gcx/statistics.h gcx/track/kernel_tracker.cc \
  gcx/track/kernel_tracker.h gcx/track/rescan.cc gcx/track/rescan.h gcx/track/tracking.cc \
  gcx/track/tracking.h gcx/track/write_tracker.h gcx/turns.cc gcx/turns.h gcx/weak_references.cc \
  gcx/weak_references.h
