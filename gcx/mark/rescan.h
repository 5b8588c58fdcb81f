// Gives a marker the marked blocks that may have gained a pointer since they were scanned.
#pragma once

#include <span>

#include "gcx/dirty/write_tracker.h"
#include "gcx/mark/marker.h"

namespace dgcx::gcx {

// The part of each such block that lies in these ranges, even if it starts before them. Returns the
// bytes added. World stopped, or as a reader of the heap.
size_t rescan(const SpanTable& spans, std::span<const Range> written, Colour live, Marker& marker);

// The spans in which a block has become worth scanning, which no write shows. World stopped.
size_t rescan_retagged(SpanTable& spans, Colour live, Marker& marker);

}  // namespace dgcx::gcx
