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

// Goes by the page map and the states alone, which can be read while threads allocate.
class Rescan {
 public:
  Rescan(const PageMap& map, Colour live, Marker& marker)
      : map_(map), live_(live), marker_(marker) {}

  void add(Range range) {
    while (range.begin < range.end) {
      const uintptr_t page_end = round_down(range.begin, kPageSize) + kPageSize;
      add_within_page({range.begin, std::min(range.end, page_end)});
      range.begin = page_end;
    }
  }

  size_t finish() {
    flush();
    return bytes_;
  }

 private:
  void add_within_page(Range range) {
    const Slot first = map_.slot_at(range.begin - map_.base());
    const size_t size = first.size != 0 ? first.size : range.end - address_of(first.base);
    const uint8_t* slot = first.state;
    const uint8_t* last = map_.slot_at(range.end - 1 - map_.base()).state;
    if (first.size != 0 && !any_is_marked(slot, last)) return;
    for (uintptr_t base = address_of(first.base); base < range.end; base += size, ++slot) {
      const State state = State::peek(slot);
      if (state.colour() != live_) continue;
      if (!state.has(kNoScan)) {
        extend({std::max(base, range.begin), std::min(base + size, range.end)});
      } else if (state.has(kFinalize)) {
        marker_.add_work({base, Work::kExtraReference});
      }
    }
  }

  // Neighbours are scanned as one.
  void extend(Range range) {
    constexpr size_t kLongest = Work::kMaxWords * kWordSize;
    if (range.begin != pending_.end || range.end - pending_.begin > kLongest) {
      flush();
      pending_.begin = range.begin;
    }
    pending_.end = range.end;
  }

  void flush() {
    const Range range = std::exchange(pending_, {});
    if (range.size() != 0) marker_.add_work({range.begin, range.size() / kWordSize});
    bytes_ += range.size();
  }

  const PageMap& map_;
  Colour live_;
  Marker& marker_;
  Range pending_;
  size_t bytes_ = 0;
};

}  // namespace

size_t rescan(const SpanTable& spans, std::span<const Range> written, Colour live, Marker& marker) {
  Rescan rescan(spans.map(), live, marker);
  for (const Range& range : written) rescan.add(range);
  return rescan.finish();
}

size_t rescan_retagged(SpanTable& spans, Colour live, Marker& marker) {
  Rescan rescan(spans.map(), live, marker);
  spans.for_each_span(spans.retagged(), [&](PageIndex span) {
    const uintptr_t start = address_of(spans.map().start_of(span));
    rescan.add({start, start + spans[span].bytes()});
    // Later writes to the other pool will not show either.
    if (spans[span].pool == Pool::kScanned) spans.retagged().clear(span);
  });
  return rescan.finish();
}

}  // namespace dgcx::gcx
