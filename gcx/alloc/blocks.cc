#include "gcx/alloc/blocks.h"

#include <cstring>
#include <optional>

#include "gcx/check/checks.h"
#include "gcx/check/poison.h"
#include "gcx/cycle/collection.h"
#include "gcx/footprint/footprint.h"
#include "gcx/mutator/mutator.h"
#include "gcx/process/fork.h"
#include "record/watch.h"
#include "thread/gate.h"

namespace dgcx::gcx {
namespace {

void release(const void* base, Reuse reuse, Doomed doomed) {
  notice_fork();
  g_weak_references.clear_for(base);
  if (const Block block = g_checks.poison ? if_at(base, g_heap.find(base, doomed)) : Block{}) {
    g_heap.change_attrs(base, 0, kFinalize);  // Or a search for finalizers could read the poison.
    poison(block);
  }
  scavenge_if_needed(g_heap.free(base, reuse, doomed));
}

}  // namespace

Attrs change_attrs(const void* base, Attrs set, Attrs clear) {
  notice_fork();
  return g_heap.change_attrs(base, set, clear, t_in_finalizer ? Doomed::kSeen : Doomed::kHidden);
}

void free_finalized(const void* base, Reuse reuse) { release(base, reuse, Doomed::kSeen); }

void free(const void* base, Reuse reuse) {
  if (t_in_finalizer) return g_weak_references.clear_for(base);
  release(base, reuse, Doomed::kHidden);
  // Programs pair explicit frees with a disabled collector, and expect the memory to come back.
  if (reuse == Reuse::kAfterNextPause && !g_pacer.is_enabled() &&
      static_cast<ptrdiff_t>(g_heap.quarantined_bytes()) > g_pacer.allowance()) {
    recycle_quarantine();
  }
}

bool resize_in_place(const Block& block, size_t size) {
  if (size > block.size) return extend(block.base, size - block.size, size - block.size) != 0;
  return size > block.size / 2 || block.size == kGranule;
}

// A large block that grows in small steps would pay for all of its spare room at each. So its span
// remembers how much of that room has not been asked for since it was cleared.
void clear_past(const Block& block, size_t size, size_t metadata) {
  constexpr size_t kStretch = 4 * kKiB;
  const size_t end = block.size - metadata;
  size_t asked_for = end;
  if (block.size > kMaxClassSize) {
    uint16_t& unused_pages = g_heap.spans()[g_heap.spans().map().span_of(block.base)].unused_pages;
    asked_for = block.size - unused_pages * kPageSize;
    unused_pages = std::min<size_t>(less(block.size, size) / kPageSize, UINT16_MAX);
  }
  for (size_t at = size; at < end; at += kStretch) {
    std::byte* stretch = block.base + at;
    const size_t bytes = std::min(kStretch, end - at);
    // Reading first leaves untouched pages so.
    if (stretch[0] != std::byte{0} || std::memcmp(stretch, stretch + 1, bytes - 1) != 0) {
      std::memset(stretch, 0, bytes);
    } else if (at >= asked_for) {
      return;
    }
  }
}

size_t extend(const void* base, size_t least, size_t most) {
  notice_fork();
  const Block block = find_at(base);
  Mutator* self = block.size > kMaxClassSize ? own_mutator() : nullptr;
  if (self == nullptr) return 0;
  // The verifier would take what the new pages hold, until they are zeroed, for references.
  std::optional<thread::InsideGate> inside;
  if (g_checks.verify) inside.emplace(*thread::current());
  const PageRange added = g_heap.extend(base, least, most);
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
  notice_fork();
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
  notice_fork();
  g_pacer.update(
      [](SizingSettings& settings, Schedule& /*schedule*/) { settings.reserved_bytes = 0; });
  return_own_spans();
  g_heap.forget_reserve();
  g_discarder.discard_all();
}

}  // namespace dgcx::gcx
