#include "gcx/footprint/footprint.h"

#include "arch/linux/machine.h"

namespace dgcx::gcx {
namespace {

constexpr size_t kLittle = 8 * kMiB;

}  // namespace

void Footprint::review_before_cycle() {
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

// The kernel is asked only if the program has allocated faster than one can write.
bool Footprint::was_barely_written(const CycleReport& report) const {
  constexpr size_t kBytesPerNanosecond = 24;
  if (std::chrono::nanoseconds(report.growth / kBytesPerNanosecond) <= report.interval)
    return false;
  const size_t resident = arch::resident_bytes();
  return resident != 0 && resident < report.measured.live_bytes / 2;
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
  // A program that does this after each small job would fault the same pages in again every time.
  const bool is_frequent = now() - last_minimize_.exchange(now()) < std::chrono::milliseconds(100);
  if (is_frequent) heap_.finish_sweep();
  if (!is_frequent || spare_bytes() >= kLittle) discarder_.discard_all();
}

void Footprint::make_up_for(size_t fresh_bytes) {
  if (fresh_bytes < kLittle) return;
  const size_t soon_needed = std::max<ptrdiff_t>(pacer_.allowance() - heap_.growth(), 0);
  if (spare_bytes() < soon_needed + kLittle) return;
  discarder_.mark_idle();
  discarder_.discard_idle(soon_needed, [] { return true; });
}

size_t Footprint::spare_bytes() const {
  const Locked locked(heap_.lock());
  return heap_.supply().spare_bytes();
}

}  // namespace dgcx::gcx
