// Hands each operation to the part whose job it is.

#include "gcx/collector.h"

#include <pthread.h>

#include "gcx/process/fork.h"
#include "gcx/process/life.h"
#include "gcx/process/parts.h"
#include "gcx/process/walk.h"

namespace dgcx::gcx {

constinit Parts g_parts;

namespace {

// For whatever may take a lock.
Parts& parts() {
  g_parts.fork_alarm.check();
  return g_parts;
}

bool handle_forks() {
  expect_to_take(Rank::kMalloc);
  return pthread_atfork([] { before_fork(g_parts); }, [] { after_fork_in_parent(g_parts); },
                        [] { after_fork_in_child(g_parts); }) == 0;
}

}  // namespace

bool start(Host& host, Listener& listener) {
  DGCX_CHECK(t_has_turn);
  const bool is_first = g_parts.setup.host == nullptr;
  if (is_first && !(open(g_parts, options()) && handle_forks())) return false;
  return serve(parts(), host, listener);
}

Host* host() { return g_parts.setup.host; }
void apply_tuning() { parts().planner.apply_tuning(); }
void forget_host_data() { forget_host_data(parts()); }
void dismiss_threads() { dismiss_threads(parts()); }
void rest_threads() { rest_threads(parts()); }

bool admit_this_thread() { return parts().allocator.own_mutator() != nullptr; }
void release_this_thread() { parts().mutators.release_own(); }

Block allocate(const Request& request) { return parts().allocator.allocate(request); }

Attrs change_attrs(const void* base, Attrs set, Attrs clear) {
  return parts().blocks.change_attrs(base, set, clear);
}

void forget_layout(const void* base) { g_parts.heap.forget_layout(base); }

void forget_types() {
  if (!g_parts.heap.tags().is_open()) return;
  const Locked locked(g_parts.collection_lock);
  const Quiescence quiescence(g_parts.world);
  g_parts.mutators.for_each_cache([](ThreadCache& cache) { cache.forget_types(); });
}

void free(const void* base, Reuse reuse) { parts().blocks.free(base, reuse); }
void free_finalized(const void* base, Reuse reuse) { parts().blocks.free_finalized(base, reuse); }

size_t extend(const void* base, size_t least, size_t most) {
  return parts().blocks.extend(base, least, most);
}

size_t first_size_of(const Block& block) {
  const SpanTable& spans = g_parts.heap.spans();
  return spans[spans.map().span_of(block.base)].first_pages * kPageSize;
}

bool resize_in_place(const Block& block, size_t size) {
  return parts().blocks.resize_in_place(block, size);
}

void clear_past(const Block& block, size_t size, size_t metadata) {
  g_parts.blocks.clear_past(block, size, metadata);
}

size_t reserve(size_t bytes) { return parts().footprint.reserve(bytes); }
void minimize() { parts().footprint.minimize(); }
void finish_sweep() { parts().heap.finish_sweep(); }

bool may_collect_now() { return g_parts.collections.may_collect_now(); }
void collect(Cause cause) { parts().collections.fullcollectshell(cause); }
void disable_collections() { parts().collections.disable(); }
void enable_collections() { g_parts.pacer.enable(); }
bool are_collections_enabled() { return g_parts.pacer.is_enabled(); }

bool add_root(const void* root, Repeats repeats) {
  return parts().registrations.add_root(root, repeats);
}

bool add_range(const void* begin, size_t size, Repeats repeats) {
  if (g_parts.heap.spans().map().covers(address_of(begin)))
    g_parts.heap.backing().keep_mapped_for(Backing::Reader::kRange, true);
  return parts().registrations.add_range(begin, size, repeats);
}

void remove_root(const void* root) { parts().registrations.remove_root(root); }
void remove_range(const void* begin) { parts().registrations.remove_range(begin); }

int for_each_root(FunctionRef<int(void*)> visit) {
  return parts().registrations.for_each_root(visit);
}

int for_each_range(FunctionRef<int(void*, size_t)> visit) {
  return parts().registrations.for_each_range(visit);
}

WeakReference* create_weak_reference(void* target) {
  return g_parts.weak_references.create(target, g_parts.heap.find(target).base);
}

void* target_of(const WeakReference& reference) { return reference.get(); }
void clear(WeakReference& reference) { reference.clear(); }
void destroy(WeakReference& reference) { g_parts.weak_references.destroy(&reference); }
void clear_weak_references_to(const void* base) { g_parts.weak_references.clear_for(base); }

void run_finalizers(FunctionRef<bool(const Block&)> selects, FunctionRef<void(const Block&)> free) {
  parts().finalizers.run_selected(selects, free);
}

bool is_in_finalizer() { return t_in_finalizer; }
bool is_in_observer() { return t_in_observer; }

bool add_observer(const Observer& observer) {
  bool added = false;
  in_a_turn([&] { added = g_parts.observers.add(observer); });
  return added;
}

void remove_observer(const Observer& observer) {
  in_a_turn([&] { g_parts.observers.remove(observer); });
}

void give_up_turn() {
  if (!t_has_turn) return;
  g_parts.finalizers.abandon();
  g_parts.turns.end();
}

void set_in_finalizer(bool is_in) { t_in_finalizer = is_in; }

void in_a_turn(FunctionRef<void()> work) { parts().turns.during(work); }
bool has_turn() { return t_has_turn; }
bool is_turn_free() { return g_parts.turns.is_free(); }
void wait_for_turn_to_end() { parts().turns.wait(); }

void between_pauses(FunctionRef<void()> work) {
  const Locked locked(g_parts.collection_lock);
  work();
}

void with_roots_locked(FunctionRef<void()> work) {
  const Locked locked(parts().registrations.lock());
  work();
}

void with_collector_held_still(FunctionRef<void()> work) { with_held_still(parts(), work); }

Timings timings() { return g_parts.ledger.timings(); }

Usage usage() {
  parts().finalizers.await();
  return g_parts.ledger.usage();
}

Status status() { return parts().pauses.status(); }
size_t bytes_allocated_by_this_thread() { return g_parts.mutators.own_allocated_bytes(); }
bool tag_blocks() { return g_parts.heap.keep_tags(); }
void change_settings(const Options& changes) { parts().planner.change_settings(changes); }

void watch(Watch watch) {
  g_parts.watcher.set(watch);
  g_parts.finalizers.time_them(watch.finalizers);
}

bool walk_heap(FunctionRef<void(const StoppedHeap&)> walk) { return walk_heap(parts(), walk); }

}  // namespace dgcx::gcx
