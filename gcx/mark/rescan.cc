#include "gcx/mark/rescan.h"

#include <utility>

#include "gcx/heap/state_loops.h"

namespace dgcx::gcx {

void Rescan::add_block(const Block& block) {
  add_part(address_of(block.base), block.attrs, {address_of(block.base), address_of(block.end())});
}

void Rescan::add_finalizable(const Slot& first, uint64_t chosen) {
  if (chosen == 0) return;
  const size_t count = std::bit_width(chosen);
  const uint64_t pointer_free = chosen & pointer_free_slots(first.state, count);
  marker_.add_extra_references_of(first, pointer_free);
  for (uint64_t rest = chosen & ~pointer_free; rest != 0;) {
    const size_t begin = std::countr_zero(rest);
    const size_t end = begin + std::countr_one(rest >> begin);
    rest &= ~low_bits(end);
    const uintptr_t base = address_of(first.base);
    if ((end - begin) * first.size <= kMaxClassSize) {
      add_words({base + begin * first.size, base + end * first.size});
    } else {
      for (size_t i = begin; i < end; ++i)
        add_words({base + i * first.size, base + (i + 1) * first.size});
    }
  }
}

void Rescan::add_marked_in(Range range) {
  while (range.begin < range.end) {
    const uintptr_t page_end = round_down(range.begin, kPageSize) + kPageSize;
    add_marked_in_page({range.begin, std::min(range.end, page_end)});
    range.begin = page_end;
  }
}

void Rescan::add_marked_in_page(Range range) {
  const Slot first = map_.slot_at(range.begin);
  const uintptr_t base = address_of(first.base);
  const size_t size = first.size != 0 ? first.size : range.end - base;
  // Groups start at a whole word of states.
  const size_t skipped = address_of(first.state) % kWordSize;
  const size_t end = skipped + divide_up(range.end - base, size);
  for (size_t group = 0; group < end; group += kGroupSlots) {
    const uint8_t* states = first.state - skipped + group;
    uint64_t marked = slots_of_colour(states, std::min(kGroupSlots, end - group), live_);
    if (group == 0) marked &= UINT64_MAX << skipped;
    for_each_bit(marked, [&](size_t index) {
      const uintptr_t block = base + (group + index - skipped) * size;
      const State state = State::peek(states + index);
      if (state.colour() != live_) return;  // It has just been freed.
      add_part(block, state.attrs(),
               {std::max(block, range.begin), std::min(block + size, range.end)});
    });
  }
}

void Rescan::add_part(uintptr_t base, Attrs attrs, Range part) {
  switch (scan_for(attrs)) {
    case Scan::kNothing:
      return;
    case Scan::kExtraReference:
      return marker_.add_work({base, Work::kExtraReference});
    case Scan::kEveryWord:
      return add_words(part);
  }
}

// A part that is longer than a small block must reach to the end of its block.
inline void Rescan::add_words(Range part) {
  if (part.begin != pending_.end || part.end - pending_.begin > kMaxClassSize) {
    flush();
    pending_.begin = part.begin;
  }
  pending_.end = part.end;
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
