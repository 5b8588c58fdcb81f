#include "gcx/heap/size_class.h"

#include "tests/properties/property.h"

namespace dgcx::gcx {
namespace {

constexpr int kSizeCases = 5000;

// Half of the time within a granule of a class's size.
size_t any_request() {
  const auto near = [](size_t c, size_t step) {
    return std::clamp<size_t>(kClassSizes[c] + step - kGranule, 1, kMaxClassSize);
  };
  return *rc::gen::oneOf(
      between(1, kMaxClassSize),
      rc::gen::apply(near, between(1, kClassCount - 1), between(0, 2 * kGranule)));
}

size_t alignment_of(size_t size) {
  size_t alignment = 1;
  while (size % (2 * alignment) == 0) alignment *= 2;
  return alignment;
}

TEST(SizeClassProperty, ARequestGetsTheSmallestClassThatFitsAndIsAsAligned) {
  check_property(kSizeCases, [] {
    const size_t request = any_request();
    const size_t alignment = alignment_of((request + kGranule - 1) / kGranule * kGranule);
    size_t best = SIZE_MAX;
    for (const size_t size : kClassSizes) {
      if (size >= request && size % alignment == 0) best = std::min(best, size);
    }
    RC_ASSERT(size_t{kClassSizes[kClassOf[request]]} == best);
  });
}

TEST(SizeClassProperty, TheTableCoversTheSizesFromOneToTheLargestClass) {
  check_property(kSizeCases, [] {
    const size_t size = *rc::gen::oneOf(often_near_multiple(kMaxClassSize, 2 * kMaxClassSize),
                                        rc::gen::arbitrary<size_t>());
    RC_ASSERT(ClassTable::covers(size) == (size >= 1 && size <= kMaxClassSize));
  });
}

TEST(SizeClassProperty, AnyBlockSizeGetsTheSmallestSpanThatWastesLittle) {
  check_property(kSizeCases, [] {
    const size_t size = *between(1, kMaxClassSize / kGranule) * kGranule;
    const auto suits = [&](size_t pages) {
      const size_t bytes = pages * kPageSize;
      return pages >= kMinSpanPages && bytes / size >= 2 && bytes % size * 32 <= bytes;
    };
    size_t pages = 1;
    while (!suits(pages)) ++pages;
    const SpanLayout layout = layout_for(size);
    RC_ASSERT(size_t{layout.pages} == pages);
    RC_ASSERT(size_t{layout.blocks} == pages * kPageSize / size);
  });
}

TEST(SizeClassProperty, EveryAddressInASpanLeadsToItsBlocksStateByte) {
  check_property(kSizeCases, [] {
    const size_t c = *between(1, kClassCount - 1);
    const SpanLayout& layout = kLayouts[c];
    const size_t last = layout.pages * kPageSize - 1;
    const size_t offset = last - *often_near_multiple(kPageSize, last);
    const size_t boundary = *often_near_multiple(kClassSizes[c], last);
    for (const size_t at : {offset, boundary}) {
      RC_ASSERT(layout.index_of(at) == at / kClassSizes[c]);
      RC_ASSERT(layout.index_of(at) < size_t{layout.state_bytes});
    }
    RC_ASSERT(std::has_single_bit(layout.state_bytes));
  });
}

}  // namespace
}  // namespace dgcx::gcx
