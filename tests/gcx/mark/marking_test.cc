#include <gtest/gtest.h>

#include <memory>

#include "base/mapping.h"
#include "gcx/heap/heap.h"
#include "gcx/heap/thread_cache.h"
#include "gcx/mark/marking_team.h"

namespace dgcx::gcx {
namespace {

// A heap and a lone marker of its own, so that their sizes are this test's doing.
TEST(Marking, ADeepMarkNeedsAtMostASixteenthOfTheHeap) {
  static constinit Heap heap;
  static constinit MarkingTeam team;
  ASSERT_TRUE(heap.open(kGiB) && team.open());
  auto* cache = static_cast<ThreadCache*>(map_memory(sizeof(ThreadCache)));
  const auto words = [&](size_t size) {
    return reinterpret_cast<void**>(cache->refill_and_take(heap, kClassOf[size], 0));
  };

  // Each link leaves most of its teeth behind on the mark stack.
  constexpr size_t kTeeth = 511;
  void** comb = nullptr;
  for (int i = 0; i < 3000; ++i) {
    void** link = words((kTeeth + 1) * kWordSize);
    std::generate_n(link, kTeeth, [&] { return words(16); });
    link[kTeeth] = std::exchange(comb, link);
  }
  team.begin({&heap.spans(), Colour::kOdd, nullptr}, false);
  team.lead().add_root(comb);
  team.drain();

  const size_t limit = heap.spans().map().extent() / 16;
  EXPECT_LE(team.peak_overflow_bytes(), limit);
  EXPECT_GT(team.peak_overflow_bytes(), limit / 2);
  const auto is_marked = [](void* block) { return heap.spans().colour_of(block) == Colour::kOdd; };
  for (; comb != nullptr; comb = static_cast<void**>(comb[kTeeth]))
    ASSERT_TRUE(is_marked(comb) && std::all_of(comb, comb + kTeeth, is_marked));
}

}  // namespace
}  // namespace dgcx::gcx
