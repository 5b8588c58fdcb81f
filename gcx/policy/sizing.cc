#include "gcx/policy/sizing.h"

#include <algorithm>
#include <cstdint>

#include "base/math.h"

namespace dgcx::gcx {
namespace {

constexpr size_t kMaxGrowth = INT64_MAX / 2;

size_t proportional_growth(const SizingSettings& settings, const HeapMeasurements& measured) {
  if (settings.heap_factor > 0) {
    const double growth = (settings.heap_factor - 1) * static_cast<double>(measured.live_bytes);
    return static_cast<size_t>(std::clamp(growth, 0.0, static_cast<double>(kMaxGrowth)));
  }
  // Growth pays for the next collection, so it follows what that will scan. Pointer-free data costs
  // almost nothing to keep, and earns only enough to cover sweeping past it.
  // A small heap gets a few megabytes more, which save it a quarter of its marking.
  const size_t bonus = std::min(measured.scanned_bytes / 4, 3 * kMiB);
  const size_t growth = measured.scanned_bytes * 3 / 4 + measured.live_bytes / 8 + bonus;
  // Pages that are not written cost no memory, and then the collections are all that takes time.
  return measured.was_barely_written ? std::max(growth, measured.live_bytes) : growth;
}

// Near the limit, collections come at most four times as often. As live data goes past it, the
// limit is lost, and twice as often is enough.
size_t within_limit(size_t growth, size_t live_bytes, size_t limit) {
  if (live_bytes >= limit) return std::clamp(live_bytes - limit, growth / 4, growth / 2);
  return std::clamp(limit - live_bytes, growth / 4, growth);
}

}  // namespace

size_t least_growth(const SizingSettings& settings, const HeapMeasurements& measured) {
  // Threads that allocate side by side would otherwise meet in a pause that much more often.
  const size_t threads = std::clamp(measured.busy_threads, 1U, settings.cpus);
  const size_t floor = std::min(settings.min_growth, kMaxGrowth / threads) * threads;
  const size_t reserved =
      settings.reserved_bytes - std::min(settings.reserved_bytes, measured.live_bytes);
  return std::max(floor, reserved);
}

size_t allowed_growth(const SizingSettings& settings, const HeapMeasurements& measured) {
  return std::max(least_growth(settings, measured),
                  within_limit(proportional_growth(settings, measured), measured.live_bytes,
                               settings.soft_limit));
}

unsigned helpers_worth_using(size_t scanned_bytes, unsigned available) {
  // Waking a helper takes about as long as scanning a tenth of this.
  constexpr size_t kBytesPerMarker = 2 * kMiB;
  return std::min<size_t>(scanned_bytes / kBytesPerMarker, available);
}

}  // namespace dgcx::gcx
