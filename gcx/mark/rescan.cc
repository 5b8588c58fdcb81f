#include "gcx/mark/rescan.h"

#include <utility>

#include "base/compiler.h"

namespace dgcx::gcx {
namespace {

// May also look at the states beside these. Most pages of a nursery have no marked block.
DGCX_READS_ANY_MEMORY bool any_is_marked(const uint8_t* first, const uint8_t* last) {
  static_assert(static_cast<uint8_t>(Colour::kEven) == 0x80 && Colour::kOdd > Colour::kEven);
  uint64_t bits = 0;
  for (uintptr_t at = round_down(address_of(first), kWordSize); at <= address_of(last);
       at += kWordSize)
    bits |= __atomic_load_n(pointer_to<const AnyWord>(at), __ATOMIC_RELAXED);
  return (bits & 0x8080'8080'8080'8080) != 0;
}

}  // namespace

void Rescan::add_block(const Block& block) {
  if (scan_for(block.attrs) == Scan::kExtraReference) return marker_.add_extra_reference_of(block);
  add_part(address_of(block.base), block.attrs, {address_of(block.base), address_of(block.end())});
}

void Rescan::add_marked_in(Range range) {
  while (range.begin < range.end) {
    const uintptr_t page_end = round_down(range.begin, kPageSize) + kPageSize;
    add_marked_in_page({range.begin, std::min(range.end, page_end)});
    range.begin = page_end;
  }
}

void Rescan::add_marked_in_page(Range range) {
  const Slot first = map_.slot_at(range.begin - map_.base());
  const size_t size = first.size != 0 ? first.size : range.end - address_of(first.base);
  const uint8_t* slot = first.state;
  const uint8_t* last = map_.slot_at(range.end - 1 - map_.base()).state;
  if (first.size != 0 && !any_is_marked(slot, last)) return;
  for (uintptr_t base = address_of(first.base); base < range.end; base += size, ++slot) {
    const State state = State::peek(slot);
    if (state.colour() != live_) continue;
    add_part(base, state.attrs(), {std::max(base, range.begin), std::min(base + size, range.end)});
  }
}

// A part that is longer than a small block must reach to the end of its block.
void Rescan::add_part(uintptr_t base, Attrs attrs, Range part) {
  switch (scan_for(attrs)) {
    case Scan::kNothing:
      return;
    case Scan::kExtraReference:
      return marker_.add_work({base, Work::kExtraReference});
    case Scan::kEveryWord:
      if (part.begin != pending_.end || part.end - pending_.begin > kMaxClassSize) {
        flush();
        pending_.begin = part.begin;
      }
      pending_.end = part.end;
  }
}

void Rescan::flush() {
  const Range range = std::exchange(pending_, {});
  if (range.size() != 0) marker_.add_work({range.begin, Work::length_of(range.size())});
  bytes_ += range.size();
}

size_t Rescan::finish() {
  flush();
  return bytes_;
}

}  // namespace dgcx::gcx
