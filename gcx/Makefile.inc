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
  gcx/alloc/allocator.cc gcx/alloc/allocator.h gcx/alloc/blocks.cc gcx/alloc/blocks.h \
  gcx/alloc/watcher.h gcx/block.h gcx/check/invariants.cc gcx/check/invariants.h \
  gcx/check/poison.h gcx/check/verifier.cc gcx/check/verifier.h gcx/collector.cc gcx/collector.h \
  gcx/cycle/background.cc gcx/cycle/background.h gcx/cycle/collections.cc gcx/cycle/collections.h \
  gcx/cycle/cycle.cc gcx/cycle/cycle.h gcx/cycle/ledger.cc gcx/cycle/ledger.h \
  gcx/cycle/observers.h gcx/cycle/pauses.cc gcx/cycle/pauses.h gcx/cycle/planner.cc \
  gcx/cycle/planner.h gcx/cycle/reclaimer.cc gcx/cycle/reclaimer.h gcx/cycle/rounds.cc \
  gcx/cycle/rounds.h gcx/cycle/trace.cc gcx/cycle/trace.h gcx/dirty/kernel_tracker.cc \
  gcx/dirty/kernel_tracker.h gcx/dirty/shadow.cc gcx/dirty/shadow.h gcx/dirty/tracking.cc \
  gcx/cycle/changes.cc gcx/cycle/changes.h gcx/dirty/fork_tracker.cc gcx/dirty/fork_tracker.h \
  gcx/dirty/kept_tracker.cc gcx/dirty/kept_tracker.h gcx/dirty/page_copies.h \
  gcx/roots/standing_roots.cc gcx/roots/standing_roots.h \
  gcx/policy/forecast.cc gcx/policy/forecast.h \
  gcx/dirty/tracking.h gcx/dirty/write_tracker.h gcx/events.h gcx/fast_path.h \
  gcx/footprint/discarder.cc gcx/footprint/discarder.h gcx/footprint/footprint.cc \
  gcx/footprint/footprint.h gcx/footprint/limits.cc gcx/footprint/limits.h \
  gcx/footprint/scavenger.cc gcx/footprint/scavenger.h gcx/heap/address_space.cc \
  gcx/heap/address_space.h gcx/heap/backing.cc gcx/heap/backing.h gcx/heap/bins.h \
  gcx/heap/clearing.h gcx/heap/fit_index.h gcx/heap/huge_pages.cc gcx/heap/huge_pages.h \
  gcx/mutator/commons.h gcx/heap/headroom.h gcx/heap/heap.cc gcx/heap/heap.h \
  gcx/heap/nursery.h gcx/heap/page_allocator.cc gcx/heap/page_allocator.h gcx/heap/page_map.h \
  gcx/heap/reservation.h gcx/heap/size_class.h gcx/heap/span_supply.cc gcx/heap/span_supply.h \
  gcx/heap/span_table.cc gcx/heap/span_table.h gcx/heap/state.h gcx/heap/state_arrays.h \
  gcx/heap/state_loops.h gcx/heap/layouts.cc gcx/heap/layouts.h gcx/heap/tag_memo.h gcx/heap/tags.h \
  gcx/heap/thread_cache.cc gcx/heap/thread_cache.h gcx/heap/window.h gcx/heap/array_memo.h \
  gcx/host.h gcx/mutator/own_cache.h \
  gcx/mark/marker.cc gcx/mark/marker.h gcx/mark/marking_team.cc gcx/mark/marking_team.h \
  gcx/mark/precise_filter.cc gcx/mark/precise_filter.h \
  gcx/mark/rescan.cc gcx/mark/rescan.h gcx/mark/shared_work.cc gcx/mark/shared_work.h \
  gcx/mark/verdicts.h gcx/mark/work.h gcx/mutator/fork_alarm.h gcx/mutator/mutators.cc gcx/mutator/mutators.h \
  gcx/mutator/pause.h gcx/mutator/turns.cc gcx/mutator/turns.h gcx/policy/breather.h \
  gcx/policy/pacer.h gcx/policy/sampler.h gcx/policy/schedule.cc gcx/policy/schedule.h \
  gcx/policy/setup.h gcx/policy/sizing.cc gcx/policy/sizing.h gcx/process/fork.cc \
  gcx/process/fork.h gcx/process/life.cc gcx/process/life.h gcx/process/parts.h \
  gcx/process/walk.cc gcx/process/walk.h gcx/roots/finalizer_queue.cc gcx/roots/finalizer_queue.h \
  gcx/roots/finalizers.cc gcx/roots/finalizers.h gcx/roots/registrations.cc \
  gcx/roots/registrations.h gcx/roots/root_set.cc gcx/roots/root_set.h \
  gcx/roots/weak_references.cc gcx/roots/weak_references.h
