#include "arch/range_filter.h"

#include <vector>

#include "tests/support/seed.h"

namespace dgcx::arch {
namespace {

TEST(RangeFilter, EveryFormKeepsExactlyTheWordsInRange) {
  constexpr uintptr_t kBase = 0x1400'0000'0000;
  constexpr size_t kExtent = 0x1'2000'0000;
  constexpr uintptr_t kWords[] = {
      0,          kBase - 1,         kBase,        kBase + kExtent - 1, kBase + kExtent,
      UINT64_MAX, kBase + INT64_MIN, kBase + 12345};
  auto random = seeded_random();
  for (size_t round = 0; round < 2000; ++round) {
    std::vector<uintptr_t> words(round % 50);
    std::vector<uintptr_t> expected;
    for (uintptr_t& word : words) {
      word = random() % (1 + round % 9) == 0 ? kWords[random() % std::size(kWords)] : 0;
      if (word >= kBase && word < kBase + kExtent) expected.push_back(word - kBase);
    }
    for (RangeFilter* filter : {filter_one_by_one, best_range_filter()}) {
      std::vector<uintptr_t> kept(words.size() + kFilterOverrun);
      kept.resize(filter(words.data(), words.size(), kBase, kExtent, kept.data()) - kept.data());
      ASSERT_EQ(kept, expected);
    }
  }
}

}  // namespace
}  // namespace dgcx::arch
