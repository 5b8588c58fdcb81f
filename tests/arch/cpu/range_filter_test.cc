#include "arch/cpu/range_filter.h"

#include <sys/mman.h>

#include <vector>

#include "base/mapping.h"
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
    std::vector<uintptr_t> words(round % 400);
    std::vector<uintptr_t> expected;
    const size_t sparseness = size_t{1} << round % 7;
    const size_t longest = round % 3 == 0 ? 200 : 20;
    for (uintptr_t& word : words) {
      word = random() % sparseness == 0 ? kWords[random() % std::size(kWords)] : 0;
      if (word >= kBase && word < kBase + kExtent) expected.push_back(word);
    }
    std::vector<Words> items;
    for (size_t at = 0; at < words.size(); at += items.back().count)
      items.push_back({&words[at], std::min<size_t>(random() % longest, words.size() - at)});
    for (RangeFilter* filter : range_filters()) {
      std::vector<uintptr_t> kept(words.size() + kFilterOverrun);
      kept.resize(filter(items, items.data(), kBase, kExtent, kept.data()) - kept.data());
      ASSERT_EQ(kept, expected);
    }
  }
}

TEST(RangeFilter, NoFormReadsOutsideAnItem) {
  constexpr size_t kLongest = 100;
  const size_t page = os_page_size();
  auto* memory = static_cast<uintptr_t*>(map_memory(3 * page));
  uintptr_t* begin = memory + page / sizeof(uintptr_t);
  uintptr_t* end = begin + page / sizeof(uintptr_t);
  ASSERT_EQ(mprotect(memory, page, PROT_NONE), 0);
  ASSERT_EQ(mprotect(end, page, PROT_NONE), 0);
  std::fill(begin, end, 1);
  for (RangeFilter* filter : range_filters()) {
    for (size_t count = 0; count < kLongest; ++count) {
      for (const Words item : {Words{begin, count}, Words{end - count, count}}) {
        uintptr_t kept[kLongest + kFilterOverrun];
        EXPECT_EQ(filter({&item, 1}, &item, 1, 1, kept), kept + count);
      }
    }
  }
  unmap_memory(memory, 3 * page);
}

}  // namespace
}  // namespace dgcx::arch
