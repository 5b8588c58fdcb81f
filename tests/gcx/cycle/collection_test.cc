#include <sys/mman.h>

#include <cstring>
#include <set>

#include "tests/gcx/collector_fixture.h"
#include "tests/support/seed.h"

namespace dgcx::gcx {
namespace {

using Collection = CollectorTest;

TEST_F(Collection, KeepsExactlyWhatIsReachable) {
  auto random = seeded_random();
  std::vector<Block> blocks(200'000);
  for (Block& block : blocks) {
    const size_t size = random() % 1000 == 0 ? 1 + random() % 900'000 : 1 + random() % 200;
    block = allocate(size, random() % 8 == 0 ? kNoScan : 0, Contents::kZeroed);
  }
  std::vector<std::vector<size_t>> edges(blocks.size());
  for (size_t i = 0; i < blocks.size(); ++i) {
    auto* slots = reinterpret_cast<void**>(blocks[i].base);
    const size_t count = blocks[i].size / kWordSize;
    for (const size_t slot : std::set<size_t>{0, random() % count, count - 1}) {
      const size_t target = random() % blocks.size();
      slots[slot] = blocks[target].base + random() % blocks[target].size;
      if ((blocks[i].attrs & kNoScan) == 0) edges[i].push_back(target);
    }
  }
  std::vector<bool> reachable(blocks.size());
  std::vector<size_t> pending;
  for (size_t i = 0; i < 20; ++i) {
    pending.push_back(i);
    rooted(blocks[i].end() - 1);
  }
  while (!pending.empty()) {
    const size_t i = pending.back();
    pending.pop_back();
    if (!reachable[i]) pending.insert(pending.end(), edges[i].begin(), edges[i].end());
    reachable[i] = true;
  }
  for (int round = 0; round < 3; ++round) {  // The later ones are parallel, and use both colours.
    collect();
    for (size_t i = 0; i < blocks.size(); ++i) ASSERT_EQ(exists(blocks[i].base), reachable[i]) << i;
  }
}

TEST_F(Collection, ScansEveryWordOfAHugeArray) {
  constexpr size_t kCount = 600'001;
  void** array = rooted(words(kCount * kWordSize));
  for (size_t i = 0; i < kCount; ++i) array[i] = words(16);
  collect();
  EXPECT_TRUE(std::all_of(array, array + kCount, exists));
}

TEST_F(Collection, RootsAndRangesAreSets) {
  void* by_root = words(16);
  void* holder[4] = {words(16), words(16), words(16), words(16)};
  ASSERT_TRUE(registrations.add_root(by_root) && registrations.add_root(by_root));
  // The largest size stands, and a part of a word counts.
  for (const size_t size : {kWordSize, 2 * kWordSize + 1, kWordSize})
    ASSERT_TRUE(registrations.add_range(holder, size));
  collect();
  EXPECT_TRUE(exists(by_root) && std::all_of(holder, holder + 3, exists));
  EXPECT_FALSE(exists(holder[3]));
  registrations.remove_root(by_root);
  registrations.remove_range(holder);
  collect();
  EXPECT_FALSE(exists(by_root) || std::any_of(holder, holder + 3, exists));
}

TEST_F(Collection, ARangeIsReadFromItsOwnStart) {
  for (size_t skew = 1; skew < kWordSize; ++skew) {
    void* const blocks[3] = {words(16), words(16), words(16)};
    alignas(kWordSize) std::byte record[sizeof blocks + kWordSize] = {};
    std::memcpy(record + skew, blocks, sizeof blocks);
    ASSERT_TRUE(registrations.add_range(record + skew, kWordSize + 1));
    collect();
    EXPECT_EQ((std::array{exists(blocks[0]), exists(blocks[1]), exists(blocks[2])}),
              (std::array{true, true, false}));
    registrations.remove_range(record + skew);
  }
}

TEST_F(Collection, ARangeMayEndWithItsMapping) {
  const size_t page = os_page_size();
  auto* memory = static_cast<std::byte*>(map_memory(2 * page));
  ASSERT_EQ(mprotect(memory + page, page, PROT_NONE), 0);
  void* block = words(16);
  std::memcpy(memory + page - 11, &block, sizeof block);
  ASSERT_TRUE(registrations.add_range(memory + page - 11, 11));
  collect();
  EXPECT_TRUE(exists(block));
  registrations.remove_range(memory + page - 11);
  unmap_memory(memory, 2 * page);
}

TEST_F(Collection, NoScanCanChangeOnALiveBlock) {
  void** parent = rooted(words(32, kNoScan));
  parent[0] = words(32);
  EXPECT_EQ(heap.change_attrs(parent, 0, kNoScan), kNoScan);
  collect();
  EXPECT_TRUE(exists(parent[0]));
  heap.change_attrs(parent, kNoScan, 0);
  collect();
  EXPECT_FALSE(exists(parent[0]));
}

// Rule "free slots".
TEST_F(Collection, AStalePointerRevivesNothing) {
  void** parent = rooted(words(32));
  void* child = parent[0] = words(32);
  free(parent, Reuse::kAtOnce);
  collect();
  EXPECT_FALSE(exists(parent) || exists(child));
}

// Rule "windows".
TEST_F(Collection, TheRestOfAWindowIsNeitherSweptNorFinalized) {
  rooted(words(48, kFinalize));
  collect();
  void** next = rooted(words(48, kFinalize));
  EXPECT_EQ(find_at(next).attrs, kFinalize);
  void* child = next[0] = words(16);
  collect();
  EXPECT_TRUE(exists(child));
  EXPECT_TRUE(finalized.empty());
}

// Rule "whose list".
TEST_F(Collection, KeepsTheLatestBlocksOfAThreadThatTheHostCannotSee) {
  scans_threads = false;
  void* earlier = words(640);
  void* latest = words(640);
  void* large = words(kMiB);
  collect();
  EXPECT_FALSE(exists(earlier));
  EXPECT_TRUE(exists(latest) && exists(large));
}

TEST_F(Collection, StartsByItselfAndBoundsTheHeap) {
  footprint.minimize();
  const size_t before = timings().collections;
  pacer.enable();
  for (int i = 0; i < 1'000'000; ++i) words(256);
  pacer.disable();
  EXPECT_GT(timings().collections, before + 10);
  EXPECT_LT(usage().used + usage().free, 32 * kMiB);
}

TEST_F(Collection, AtShutdownFinalizesButReclaimsNothing) {
  void** on_stack = rooted(words(32, kFinalize));
  void* plain = rooted(words(32));
  collect_for(Cause::kShutdown);
  heap.finish_sweep();
  EXPECT_EQ(finalized, std::vector<const void*>{on_stack});
  EXPECT_TRUE(exists(plain) && is_kept(on_stack));
}

}  // namespace
}  // namespace dgcx::gcx
