#include "gcx/blocks.h"

#include <cstring>
#include <optional>

#include "gcx/check/checks.h"
#include "gcx/check/poison.h"
#include "gcx/collection.h"
#include "gcx/footprint.h"
#include "gcx/mutator.h"
#include "gcx/record/watch.h"
#include "thread/gate.h"

namespace dgcx::gcx {

void free_finalized(const void* base, Reuse reuse) {
  g_weak_references.clear_for(base);
  if (g_checks.poison) {
    g_heap.change_attrs(base, 0, kFinalize);  // Or a search for finalizers could read the poison.
    poison(find_at(base));
  }
  scavenge_if_needed(g_heap.free(base, reuse));
}

void free(const void* base, Reuse reuse) {
  if (t_in_finalizer) return g_weak_references.clear_for(base);
  free_finalized(base, reuse);
  // Programs pair explicit frees with a disabled collector, and expect the memory to come back.
  if (reuse == Reuse::kAfterNextPause && !g_pacer.is_enabled() &&
      static_cast<ptrdiff_t>(g_heap.quarantined_bytes()) > g_pacer.allowance()) {
    recycle_quarantine();
  }
}

size_t extend(const void* base, size_t least, size_t most) {
  const Block block = find_at(base);
  Mutator* self = block.size > kMaxClassSize ? own_mutator() : nullptr;
  if (self == nullptr) return 0;
  // The verifier would take what the new pages hold, until they are zeroed, for references.
  std::optional<thread::InsideGate> inside;
  if (g_checks.verify) inside.emplace(*thread::current());
  const PageRun added = g_heap.extend(base, least, most);
  if (!added) {
    self->outgrown_size = block.size;
    return 0;
  }
  std::byte* start = g_heap.spans().map().start_of(added.first);
  const size_t bytes = added.count * kPageSize;
  if ((block.attrs & kNoScan) == 0) std::memset(start, 0, added.dirty * kPageSize);
  if (!inside) inside.emplace(*thread::current());
  self->cache.note_extension(bytes);
  inside.reset();
  if (must_watch(bytes)) WatchedAllocation(bytes).note_growth(base);
  return start + bytes - block.base;
}

size_t reserve(size_t bytes) {
  if (bytes == 0 || !g_heap.reserve(bytes)) return 0;
  bytes = round_up(bytes, kPageSize);
  const size_t growth = std::max<ptrdiff_t>(g_heap.growth(), 0);
  g_pacer.update([&](SizingSettings& settings, const Schedule& schedule) {
    settings.reserved_bytes =
        std::max(settings.reserved_bytes, schedule.live_bytes() + growth + bytes);
  });
  return bytes;
}

void minimize() {
  g_pacer.update(
      [](SizingSettings& settings, Schedule& /*schedule*/) { settings.reserved_bytes = 0; });
  return_own_spans();
  g_heap.forget_reserve();
  g_discarder.discard_all();
}

}  // namespace dgcx::gcx
