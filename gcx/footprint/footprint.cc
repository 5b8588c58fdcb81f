#include "gcx/footprint/footprint.h"

#include "arch/linux/machine.h"

namespace dgcx::gcx {

void Footprint::review_before_cycle() {
  discarder_.restore_huge_pages_if_regrown();
  const size_t limit = std::min(limit_for_blocks(limits_.memory()), limits_.heap());
  pacer_.update(
      [&](SizingSettings& settings, Schedule& /*schedule*/) { settings.soft_limit = limit; });
}

// The part of the process's limit that is left for blocks, after everything else that is resident:
// the program's other memory, the heap's tables, and the slots that no request has fitted.
size_t Footprint::limit_for_blocks(size_t limit) {
  if (limit == SIZE_MAX) return limit;
  heap_.lock().lock();
  const size_t spare = heap_.supply().spare_bytes();
  const size_t in_blocks = heap_.marked_bytes() + heap_.grown_bytes();
  heap_.lock().unlock();
  const size_t resident = arch::resident_bytes();
  const size_t target = limit - limit / 16;  // The next cycle will not be quite like this one.
  // These pages have not suited any request for a whole cycle.
  if (resident > target && spare > limit / 64) discarder_.discard_all();
  return less(target, less(resident, in_blocks + spare));
}

void Footprint::review_after_cycle() {
  heap_.lock().lock();
  const size_t spare = less(heap_.totals().touched_bytes, heap_.marked_bytes());
  heap_.lock().unlock();
  scavenger_.start_if_needed(spare);
}

size_t Footprint::reserve(size_t bytes) {
  if (bytes == 0 || !heap_.reserve(bytes)) return 0;
  bytes = round_up(bytes, kPageSize);
  pacer_.update([&](SizingSettings& settings, const Schedule& schedule) {
    settings.reserved_bytes =
        std::max(settings.reserved_bytes, schedule.live_bytes() + heap_.grown_bytes() + bytes);
  });
  return bytes;
}

void Footprint::minimize() {
  pacer_.update(
      [](SizingSettings& settings, Schedule& /*schedule*/) { settings.reserved_bytes = 0; });
  mutators_.return_own_spans();
  heap_.forget_reserve();
  discarder_.discard_all();
}

}  // namespace dgcx::gcx
