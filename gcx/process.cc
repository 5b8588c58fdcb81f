#include "gcx/process.h"

#include <pthread.h>

#include "arch/machine.h"
#include "base/options.h"
#include "gcx/blocks.h"
#include "gcx/residence.h"
#include "thread/gate.h"

namespace dgcx::gcx {
namespace {

static_assert(std::is_trivially_destructible_v<Heap> && std::is_trivially_destructible_v<Roots> &&
              std::is_trivially_destructible_v<Finalizers> &&
              std::is_trivially_destructible_v<MarkingTeam>);

// The child gets a copy of the collector with no change half made.
void before_fork() {
  g_collection_lock.lock();
  thread::close_gate();
  for (Lock* lock : {&g_heap.growth_lock(), &g_heap.lock(), &g_roots.lock(), &g_pacer.lock()})
    lock->lock();
}

void after_fork() {
  for (Lock* lock : {&g_pacer.lock(), &g_roots.lock(), &g_heap.lock(), &g_heap.growth_lock()})
    lock->unlock();
  thread::open_gate();
  g_collection_lock.unlock();
}

void after_fork_in_child() {
  after_fork();
  g_markers.forget_helpers();
  g_finalizers.forget_other_threads();
  thread::forget_other_threads();
}

size_t heap_capacity() {
  return options().max_heap != 0 ? options().max_heap
                                 : std::max(4 * arch::memory_size(), 16 * kGiB);
}

}  // namespace

bool start(Host& host) {
  if (g_host == nullptr) {
    if (!g_markers.open() || !g_heap.open(heap_capacity())) return false;
    if (pthread_atfork(before_fork, after_fork, after_fork_in_child) != 0) return false;
  } else {
    g_finalizers.cancel_all();
    g_roots.clear();
  }
  g_host = &host;
  pin_code();
  return true;
}

const Tuning& tuning() {
  static constinit Tuning applied;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    applied = g_host->tuning();
    if (applied.start_disabled) g_pacer.disable();
    g_pacer.update([](SizingSettings& settings, HeapMeasurements& /*measured*/) {
      settings.min_growth = options().min_growth;
      settings.heap_factor = applied.heap_factor;
    });
    reserve(applied.initial_reserve);
  });
  return applied;
}

}  // namespace dgcx::gcx
