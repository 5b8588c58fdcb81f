#include "gcx/mark/precise_filter.h"

#include "base/compiler.h"

namespace dgcx::gcx {
namespace {

class Sieve {
 public:
  Sieve(const PageMap& map, arch::RangeFilter* filter, uintptr_t* out)
      : base_(map.base()), extent_(map.extent()), filter_(filter), out_(out) {}

  uintptr_t* end() const { return out_; }

  void take_all(const AnyWord* first, const AnyWord* last) {
    constexpr ptrdiff_t kLeastForVectors = 16;
    if (last - first >= kLeastForVectors) {
      const arch::Words words{first, static_cast<size_t>(last - first)};
      out_ = filter_({&words, 1}, &words, base_, extent_, out_);
    } else {
      for (; first < last; ++first) take(first);
    }
  }

  void take_part(const Slot& slot, const Layout& layout, const AnyWord* first,
                 const AnyWord* last) {
    const auto* element = reinterpret_cast<const AnyWord*>(slot.base);
    if (!layout.repeats) {
      take_element(element, layout, first, last);
      return take_all(std::max(first, element + layout.words), last);
    }
    element += layout.first_word_in(slot.size);
    if (first > element) element = first - static_cast<size_t>(first - element) % layout.words;
    for (; element < last; element += layout.words) take_element(element, layout, first, last);
  }

 private:
  DGCX_READS_ANY_MEMORY void take(const AnyWord* word) {
    const uintptr_t value = *static_cast<const volatile AnyWord*>(word);
    *out_ = value;
    out_ += value - base_ < extent_ ? 1 : 0;
  }

  void take_element(const AnyWord* element, const Layout& layout, const AnyWord* first,
                    const AnyWord* last) {
    const std::span<const uint32_t> places = layout.places();
    auto place = element >= first
                     ? places.begin()
                     : std::ranges::lower_bound(places, static_cast<size_t>(first - element));
    for (; place != places.end() && element + *place < last; ++place) take(element + *place);
  }

  uintptr_t base_;
  size_t extent_;
  arch::RangeFilter* filter_;
  uintptr_t* out_;
};

}  // namespace

uintptr_t* filter_precisely(const PageMap& map, const Layouts& layouts, arch::RangeFilter* filter,
                            std::span<const arch::Words> items,
                            std::span<const arch::Words> upcoming, uintptr_t* out) {
  Sieve sieve(map, filter, out);
  for (size_t i = 0; i < items.size(); ++i) {
    if (i < upcoming.size() && map.covers(address_of(upcoming[i].first))) {
      upcoming[i].prefetch();
      layouts.prefetch(map, upcoming[i].first);
    }
    const AnyWord* first = items[i].first;
    const AnyWord* const last = first + items[i].count;
    while (first < last && map.covers(address_of(first))) {
      const Slot slot = map.slot_at(address_of(first));
      // The map has no size for a large block, which may end with any page.
      const uintptr_t limit = slot.size != 0 ? address_of(slot.base) + slot.size
                                             : round_down(address_of(first), kPageSize) + kPageSize;
      const AnyWord* end = std::min(last, pointer_to<const AnyWord>(limit));
      if (const Layout* layout = layouts.of(map, first)) {
        sieve.take_part(slot, *layout, first, end);
      } else {
        sieve.take_all(first, end);
      }
      first = end;
    }
    sieve.take_all(first, last);
  }
  return sieve.end();
}

}  // namespace dgcx::gcx
