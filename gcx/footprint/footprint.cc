#include "gcx/footprint/footprint.h"

#include "arch/linux/machine.h"
#include "gcx/process/process.h"

namespace dgcx::gcx {
namespace {

// The part of the process's limit that is left for blocks, after everything else that is resident:
// the program's other memory, the heap's tables, and the slots that no request has fitted.
size_t limit_for_blocks(size_t limit) {
  if (limit == SIZE_MAX) return limit;
  g_heap.lock().lock();
  const size_t spare = g_heap.supply().spare_bytes();
  const size_t in_blocks = g_heap.marked_bytes() + std::max<ptrdiff_t>(g_heap.growth(), 0);
  g_heap.lock().unlock();
  const size_t resident = arch::resident_bytes();
  const size_t target = limit - limit / 16;  // The next cycle will not be quite like this one.
  // These pages have not suited any request for a whole cycle.
  if (resident > target && spare > limit / 64) g_discarder.discard_all();
  return less(target, less(resident, in_blocks + spare));
}

}  // namespace

void review_footprint_before_cycle() {
  g_discarder.restore_huge_pages_if_regrown();
  const size_t limit = std::min(limit_for_blocks(g_limits.memory()), g_limits.heap());
  g_pacer.update(
      [&](SizingSettings& settings, Schedule& /*schedule*/) { settings.soft_limit = limit; });
}

void review_footprint_after_cycle() {
  g_heap.lock().lock();
  const size_t spare = less(g_heap.totals().touched_bytes, g_heap.marked_bytes());
  g_heap.lock().unlock();
  scavenge_if_needed(spare);
}

void scavenge_if_needed(size_t spare_bytes) {
  if (g_scavenger.is_needed_for(spare_bytes)) g_scavenger.start();
}

}  // namespace dgcx::gcx
