// `poison=1`: overwrites memory as it is reclaimed, so that a dangling pointer shows at once.
#pragma once

#include <cstring>

#include "gcx/heap/span_table.h"

namespace dgcx::gcx {

// A word of these is not an address on any CPU.
inline constexpr uint8_t kPoison = 0xdb;

inline void poison(const Block& block) {
  if (block) std::memset(block.base, kPoison, block.size);
}

// World stopped, marking over. The lazy sweep would come too late to be of use.
inline void poison_dead_blocks(const SpanTable& spans, const Bitmap& which, Colour live) {
  spans.for_each_slot(which, [&](const Slot& slot) {
    const State state = State::load(slot.state);
    if (state.is_allocated() && state.colour() != live) poison(slot.block());
  });
}

}  // namespace dgcx::gcx
