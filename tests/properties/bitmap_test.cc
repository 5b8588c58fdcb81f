#include "base/bitmap.h"

#include <vector>

#include "tests/properties/property.h"

namespace dgcx {
namespace {

constexpr int kBitmapCases = 3000;
constexpr size_t kWords = 5;
constexpr size_t kBits = kWords * Bitmap::kWordBits;

using Words = std::vector<uint64_t>;
using Model = std::vector<bool>;

// Mostly long stretches of equal bits, so that searches cross words.
Words any_words() {
  const auto one_bit = rc::gen::map(between(0, 63), [](size_t bit) { return uint64_t{1} << bit; });
  return *rc::gen::container<Words>(
      kWords, rc::gen::oneOf(rc::gen::element<uint64_t>(0, UINT64_MAX), one_bit,
                             rc::gen::map(one_bit, std::bit_not<>()),
                             rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>())));
}

Model model_of(const Words& words) {
  Model bits;
  for (uint64_t word : words) {
    for (size_t i = 0; i < Bitmap::kWordBits; ++i, word /= 2) bits.push_back(word % 2 != 0);
  }
  return bits;
}

// A bitmap, its model and a range in both.
struct Case {
  Words words = any_words();
  Bitmap bitmap{words.data()};
  Model model = model_of(words);
  size_t end = *often_near_multiple(Bitmap::kWordBits, kBits);
  size_t begin = *often_near_multiple(Bitmap::kWordBits, end);

  size_t next(bool value) const {
    size_t at = begin;
    while (at < end && model[at] != value) ++at;
    return at;
  }

  size_t start_of(bool value) const {
    size_t at = end;
    while (at > begin && model[at - 1] == value) --at;
    return at;
  }
};

TEST(BitmapProperty, ABitChangesAlone) {
  check_property(kBitmapCases, [](bool value) {
    Case c;
    const size_t bit = *often_near_multiple(Bitmap::kWordBits, kBits - 1);
    RC_ASSERT(c.bitmap.test(bit) == static_cast<bool>(c.model[bit]));
    value ? c.bitmap.set(bit) : c.bitmap.clear(bit);
    c.model[bit] = value;
    RC_ASSERT(model_of(c.words) == c.model);
  });
}

TEST(BitmapProperty, ARangeChangesAlone) {
  check_property(kBitmapCases, [](bool value) {
    Case c;
    value ? c.bitmap.set_range(c.begin, c.end) : c.bitmap.clear_range(c.begin, c.end);
    std::fill(c.model.begin() + c.begin, c.model.begin() + c.end, value);
    RC_ASSERT(model_of(c.words) == c.model);
  });
}

TEST(BitmapProperty, CountsAndSearchesMatchAWalkOverTheBits) {
  check_property(kBitmapCases, [] {
    const Case c;
    const size_t count = std::count(c.model.begin() + c.begin, c.model.begin() + c.end, true);
    RC_ASSERT(c.bitmap.count(c.begin, c.end) == count);
    RC_ASSERT(c.bitmap.next_set(c.begin, c.end) == c.next(true));
    RC_ASSERT(c.bitmap.next_clear(c.begin, c.end) == c.next(false));
    RC_ASSERT(c.bitmap.start_of_set(c.begin, c.end) == c.start_of(true));
    RC_ASSERT(c.bitmap.start_of_clear(c.begin, c.end) == c.start_of(false));
  });
}

TEST(BitmapProperty, ACopyReplacesOnlyTheFirstBits) {
  check_property(kBitmapCases, [] {
    Case c;
    Words source = any_words();
    const size_t bits = *between(0, kWords) * Bitmap::kWordBits;
    c.bitmap.copy_from(Bitmap(source.data()), bits);
    std::copy_n(model_of(source).begin(), bits, c.model.begin());
    RC_ASSERT(model_of(c.words) == c.model);
  });
}

}  // namespace
}  // namespace dgcx
