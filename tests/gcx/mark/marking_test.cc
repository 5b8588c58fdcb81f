#include "gcx/mark/marking_team.h"
#include "gcx/mark/rescan.h"
#include "tests/gcx/heap/heap_fixture.h"

namespace dgcx::gcx {
namespace {

// A heap and a lone marker, so that their sizes are the test's doing.
class Marking : public HeapTest {
 protected:
  static constexpr Colour kLive = Colour::kOdd;

  void SetUp() override {
    HeapTest::SetUp();
    ASSERT_TRUE(team.open());
    const auto second_word = [](const Block& block) {
      return reinterpret_cast<const void* const*>(block.base)[1];
    };
    team.begin({&heap.spans(), kLive, second_word}, false);
  }

  void mark_from(const void* root) {
    team.lead().add_root(root);
    team.drain();
  }

  bool is_marked(const void* block) const { return heap.spans().colour_of(block) == kLive; }

  MarkingTeam team;
};

TEST_F(Marking, ADeepMarkNeedsAtMostASixteenthOfTheHeap) {
  // Each link leaves most of its teeth behind on the mark stack.
  constexpr size_t kTeeth = 511;
  void** comb = nullptr;
  for (int i = 0; i < 3000; ++i) {
    void** link = words((kTeeth + 1) * kWordSize);
    std::generate_n(link, kTeeth, [&] { return words(16); });
    link[kTeeth] = std::exchange(comb, link);
  }
  mark_from(comb);

  const size_t limit = heap.spans().map().extent() / 16;
  EXPECT_LE(team.peak_backlog_bytes(), limit);
  EXPECT_GT(team.peak_backlog_bytes(), limit / 2);
  for (; comb != nullptr; comb = static_cast<void**>(comb[kTeeth])) {
    ASSERT_TRUE(is_marked(comb));
    ASSERT_TRUE(std::all_of(comb, comb + kTeeth, [&](void* tooth) { return is_marked(tooth); }));
  }
}

// Rule "what is scanned".
TEST_F(Marking, AMarkAndEveryRescanFollowTheSameWords) {
  enum Way { kMark, kRescanBlock, kRescanRange };
  for (const Attrs attrs : {Attrs{0}, kFinalize, kNoScan, kNoScan | kFinalize}) {
    for (const size_t size : {size_t{64}, kMaxClassSize, kMiB}) {
      for (const Way way : {kMark, kRescanBlock, kRescanRange}) {
        void** holder = words(size, attrs);
        void*& last = holder[size / kWordSize - 1];
        if (way != kMark) mark_from(holder);
        holder[1] = words(16);
        last = words(16);
        Rescan rescan(heap.spans().map(), kLive, team.lead());
        if (way == kRescanBlock) rescan.add_block(heap.spans().find(holder));
        if (way == kRescanRange) rescan.add_marked_in({address_of(holder), address_of(&last + 1)});
        rescan.finish();
        mark_from(holder);
        EXPECT_EQ(std::pair(is_marked(holder[1]), is_marked(last)),
                  std::pair(attrs != kNoScan, (attrs & kNoScan) == 0))
            << attrs << " " << size << " " << way;
      }
    }
  }
}

}  // namespace
}  // namespace dgcx::gcx
