#include <set>
#include <vector>

#include "gcx/mark/marking_team.h"
#include "gcx/mark/rescan.h"
#include "tests/gcx/heap/heap_fixture.h"
#include "tests/support/seed.h"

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

// Trees are marked unsifted, and graphs sifted. Both have blocks that are put off.
TEST_F(Marking, MarksJustWhatARandomGraphReaches) {
  auto random = seeded_random();
  for (const size_t extra_edges : {0, 300, 30'000}) {
    std::vector<Block> blocks;
    std::vector<std::vector<size_t>> edges(20'000);
    const auto point = [&](size_t from, size_t to) {
      const Block& holder = blocks[from];
      const size_t word = edges[from].size() + 1;
      if (word >= holder.size / kWordSize) return;
      reinterpret_cast<void**>(holder.base)[word] = blocks[to].base + random() % blocks[to].size;
      const Scan scan = scan_for(holder.attrs);
      const bool is_read = scan == Scan::kEveryWord || (scan != Scan::kNothing && word == 1);
      edges[from].push_back(is_read ? to : 0);
    };
    for (size_t i = 0; i < edges.size(); ++i) {
      const size_t size = i % 500 == 499 ? 20'000 + random() % 40'000 : 32 + random() % 200;
      const Attrs attrs = i > 1000 && i % 60 == 0 ? kNoScan | random() % 2 * kFinalize : 0;
      blocks.push_back(heap.spans().find(words(size, attrs)));
      std::memset(blocks[i].base, 0, blocks[i].size);
      if (i != 0) point((i - 1) / 3, i);
    }
    for (size_t i = 0; i < extra_edges; ++i)
      point(random() % edges.size(), random() % edges.size());

    std::set<size_t> reached;
    size_t bytes = 0;
    for (std::vector<size_t> open{0}; !open.empty();) {
      const size_t next = open.back();
      open.pop_back();
      if (!reached.insert(next).second) continue;
      bytes += blocks[next].size;
      open.insert(open.end(), edges[next].begin(), edges[next].end());
    }
    team.lead().add_root(blocks[0].base);
    EXPECT_EQ(team.drain().marked_bytes, bytes);
    for (size_t i = 0; i < blocks.size(); ++i)
      ASSERT_EQ(is_marked(blocks[i].base), reached.contains(i)) << extra_edges << " " << i;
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
