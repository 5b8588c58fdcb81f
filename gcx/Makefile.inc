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
  druntime/common/standalone_host.cc druntime/common/standalone_host.h gcx/alloc/allocation.cc \
  gcx/alloc/allocation.h gcx/alloc/blocks.cc gcx/alloc/blocks.h gcx/check/checks.h \
  gcx/check/invariants.cc gcx/check/invariants.h gcx/check/poison.h gcx/check/verifier.cc \
  gcx/check/verifier.h gcx/cycle/collection.cc gcx/cycle/collection.h gcx/cycle/concurrent_mark.cc \
  gcx/cycle/concurrent_mark.h gcx/cycle/cycle.cc gcx/cycle/cycle.h gcx/cycle/driver.cc \
  gcx/cycle/driver.h gcx/cycle/observers.h gcx/cycle/statistics.cc gcx/cycle/statistics.h \
  gcx/dirty/kernel_tracker.cc gcx/dirty/kernel_tracker.h gcx/dirty/shadow.cc gcx/dirty/shadow.h \
  gcx/dirty/tracking.cc gcx/dirty/tracking.h gcx/dirty/write_tracker.h gcx/footprint/discarder.cc \
  gcx/footprint/discarder.h gcx/footprint/footprint.cc gcx/footprint/footprint.h \
  gcx/footprint/limits.cc gcx/footprint/limits.h gcx/footprint/scavenger.cc \
  gcx/footprint/scavenger.h gcx/heap/address_space.cc gcx/heap/address_space.h gcx/heap/bins.h \
  gcx/heap/block.h gcx/heap/headroom.h gcx/heap/heap.cc gcx/heap/heap.h gcx/heap/nursery.h \
  gcx/heap/page_allocator.cc gcx/heap/page_allocator.h gcx/heap/page_map.h gcx/heap/reservation.h \
  gcx/heap/size_class.h gcx/heap/span_supply.cc gcx/heap/span_supply.h gcx/heap/span_table.cc \
  gcx/heap/span_table.h gcx/heap/state_arrays.h gcx/heap/states.h gcx/heap/thread_cache.cc \
  gcx/heap/thread_cache.h gcx/host.h gcx/mark/marker.cc gcx/mark/marker.h gcx/mark/marking_team.cc \
  gcx/mark/marking_team.h gcx/mark/rescan.cc gcx/mark/rescan.h gcx/mark/shared_work.cc \
  gcx/mark/shared_work.h gcx/mark/work.h gcx/mutator/mutator.cc gcx/mutator/mutator.h \
  gcx/mutator/pause.h gcx/mutator/turns.cc gcx/mutator/turns.h gcx/policy/breather.h \
  gcx/policy/pacer.h gcx/policy/schedule.cc gcx/policy/schedule.h gcx/policy/sizing.cc \
  gcx/policy/sizing.h gcx/process/fork.cc gcx/process/fork.h gcx/process/process.cc \
  gcx/process/process.h gcx/process/residence.cc gcx/process/residence.h \
  gcx/roots/finalizer_queue.cc gcx/roots/finalizer_queue.h gcx/roots/finalizers.cc \
  gcx/roots/finalizers.h gcx/roots/root_sink.h gcx/roots/roots.cc gcx/roots/roots.h \
  gcx/roots/weak_references.cc gcx/roots/weak_references.h record/block_types.h \
  record/collection_log.cc record/collection_log.h record/file_pattern.cc record/file_pattern.h \
  record/formats.h record/heap_graph.cc record/heap_graph.h record/modules.cc record/modules.h \
  record/profile.cc record/profile.h record/record_buffer.cc record/record_buffer.h \
  record/record_file.cc record/record_file.h record/records.cc record/records.h record/sampler.h \
  record/snapshot.cc record/snapshot.h record/snapshot_service.cc record/snapshot_service.h \
  record/type_table.cc record/type_table.h record/watch.cc record/watch.h
