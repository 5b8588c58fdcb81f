#include "druntime/d/array_cache.h"

#include "druntime/d/runtime_thread.h"
#include "gcx/fast_path.h"

namespace dgcx::druntime {
namespace {

constinit std::atomic<bool> g_has_former_arrays{false};

// Only the answer 0 evicts a block from a thread's array cache. An ending thread may just have
// freed its cache, and what malloc() has written there must be left alone.
int answer_for(void* context, void* block) {
  constexpr int kNotInTheHeap = 2;
  if (!gcx::is_in_heap(block)) return kNotInTheHeap;
  return (*static_cast<const gcx::LivenessTest*>(context))(block) ? 1 : 0;
}

}  // namespace

gcx::Reuse reuse_of(const gcx::Block& block) {
  const bool may_be_cached = !g_runtime.collector_owns_metadata() &&
                             ((block.attrs & kAppendable) != 0 || g_has_former_arrays);
  return may_be_cached ? gcx::Reuse::kAfterNextPause : gcx::Reuse::kAtOnce;
}

void note_former_array() { g_has_former_arrays = true; }

void evict_dead_arrays(gcx::LivenessTest is_live) {
  if (g_runtime.collector_owns_metadata()) return;
  const Delegate is_marked = make_delegate(&is_live, answer_for);
  if (auto* process_all = g_runtime.function<void(Delegate)>(Symbol::kProcessGcMarks))
    return process_all(is_marked);
  constexpr Symbol kProcess = Symbol::kProcessThreadMarks;
  RuntimeThread::for_each([&](RuntimeThread listed) {
    if (listed.storage() == nullptr) return;
    g_runtime.reverses_arguments
        ? g_runtime.function<void(Delegate, void*)>(kProcess)(is_marked, listed.storage())
        : g_runtime.function<void(void*, Delegate)>(kProcess)(listed.storage(), is_marked);
  });
}

}  // namespace dgcx::druntime
