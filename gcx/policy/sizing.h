// How much may be allocated before the next collection. A pure function, tested by simulation.
#pragma once

#include "gcx/events.h"

namespace dgcx::gcx {

struct SizingSettings {
  size_t min_growth = 0;
  double heap_factor = 0;        // See Tuning.
  size_t reserved_bytes = 0;     // The program expects to fill this much before any collection.
  size_t soft_limit = SIZE_MAX;  // For live and newly allocated bytes together.
  unsigned cpus = UINT32_MAX;
};

// The part of allowed_growth() that no kind of collection may undercut.
size_t least_growth(const SizingSettings& settings, const HeapMeasurements& measured);
size_t allowed_growth(const SizingSettings& settings, const HeapMeasurements& measured);

// How many helpers are worth waking for this much marking.
unsigned helpers_worth_using(size_t scanned_bytes, unsigned available);

}  // namespace dgcx::gcx
