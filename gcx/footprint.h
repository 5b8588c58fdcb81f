// Keeps resident memory near what is live, and under the limit. The world must be running.
#pragma once

#include <cstddef>

namespace dgcx::gcx {

// Both need the collection lock. The first comes when the heap is at its fullest, and swept.
void review_footprint_before_cycle();
void review_footprint_after_cycle();

void scavenge_if_needed(size_t spare_bytes);

}  // namespace dgcx::gcx
