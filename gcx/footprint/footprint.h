// Keeps resident memory near what is live, and under the limit. The world must be running.
#pragma once

#include <cstddef>

namespace dgcx::gcx {

// Needs the collection lock. The heap is at its fullest then, and swept.
void review_footprint_before_cycle();

// These may start a thread, so no lock may be held.
void review_footprint_after_cycle();
void scavenge_if_needed(size_t spare_bytes);

}  // namespace dgcx::gcx
