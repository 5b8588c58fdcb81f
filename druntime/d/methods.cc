#include "druntime/d/methods.h"

#include "druntime/d/array_cache.h"
#include "druntime/d/array_types.h"
#include "druntime/d/ending.h"
#include "druntime/d/exit.h"
#include "druntime/d/finalization.h"
#include "druntime/d/libraries.h"
#include "druntime/d/runtime.h"
#include "gcx/collector.h"
#include "record/recorder.h"

namespace dgcx::druntime::gc {
namespace {

int64_t in_d_ticks(Duration duration) { return duration.count() / 100; }

int call_visitor(Delegate visit, void* item) {
  return reinterpret_cast<int (*)(void*, void*)>(visit.function)(visit.context, item);
}

int visit_roots(void* /*context*/, Delegate visit) {
  return gcx::for_each_root([&](void* root) { return call_visitor(visit, &root); });
}

int visit_ranges(void* /*context*/, Delegate visit) {
  return gcx::for_each_range([&](void* begin, size_t size) {
    Range range{begin, static_cast<std::byte*>(begin) + size, nullptr};
    return call_visitor(visit, &range);
  });
}

}  // namespace

void enable() { gcx::enable_collections(); }
void disable() { gcx::disable_collections(); }
void collect() { gcx::collect(gcx::Cause::kExplicit); }

void collect_no_stack() {
  record::g_recorder.end_program();
  gcx::collect(gcx::Cause::kShutdown);
  // The oldest runtime gives no other sign that it is shutting down.
  if (!g_runtime.has_registry()) end_serving();
}

void minimize() { gcx::minimize(); }
size_t reserve(size_t size) { return gcx::reserve(size); }

uint32_t get_attr(void* base) { return gcx::query_at(base).attrs; }
uint32_t set_attr(void* base, uint32_t mask) { return gcx::change_attrs(base, mask, 0); }

uint32_t clear_attr(void* base, uint32_t mask) {
  if ((gcx::find_at(base).attrs & mask & kAppendable) != 0) note_former_array();
  return gcx::change_attrs(base, 0, mask);
}

Stats stats() {
  const gcx::Usage usage = gcx::usage();
  return {usage.used, usage.free, allocated_in_current_thread()};
}

ShortStats short_stats() {
  const gcx::Usage usage = gcx::usage();
  return {usage.used, usage.free};
}

ProfileStats profile_stats() {
  const gcx::Timings times = gcx::timings();
  return {times.collections, in_d_ticks(times.total_time), in_d_ticks(times.total_pause),
          in_d_ticks(times.longest_pause), in_d_ticks(times.longest_time)};
}

uint64_t allocated_in_current_thread() { return gcx::bytes_allocated_by_this_thread(); }

void add_root(void* root) {
  if (!gcx::add_root(root)) throw_out_of_memory();
}

void remove_root(void* root) { gcx::remove_root(root); }
Delegate root_iterator() { return make_delegate(nullptr, visit_roots); }

void add_range(void* begin, size_t size, const TypeInfo* /*type*/) {
  note_added_range(begin);
  if (!gcx::add_range(begin, size)) throw_out_of_memory();
}

void remove_range(void* begin) {
  note_removed_range(begin);
  gcx::remove_range(begin);
}

Delegate range_iterator() { return make_delegate(nullptr, visit_ranges); }

void run_finalizers(Bytes segment) {
  if (segment.length == SIZE_MAX) record::g_recorder.end_program();  // From cleanup:finalize.
  gcx::run_finalizers([&](const Block& block) { return has_finalizer_in(block, segment); },
                      [](const Block& block) {
                        if (!g_exit.is_dismantling())
                          gcx::free_finalized(block.base, reuse_of(block));
                      });
  // The runtime calls this for each library that is unloaded.
  g_array_types.distrust_libraries();
  gcx::forget_types();
}

bool in_finalizer() { return gcx::is_in_finalizer(); }

}  // namespace dgcx::druntime::gc
