#include <cstring>

#include "gcx/footprint/discarder.h"
#include "gcx/heap/clearing.h"
#include "tests/gcx/heap/heap_fixture.h"
#include "tests/integration/probe/probe.h"

namespace dgcx::gcx {
namespace {

class Backed : public HeapTest {
 protected:
  static constexpr size_t kBlock = 256 * kKiB;

  // Returns the share of the blocks that were promised huge pages.
  double share_of_huge(size_t blocks, size_t written_bytes) {
    size_t huge = 0;
    for (size_t i = 0; i < blocks; ++i) {
      last = std::memset(words(kBlock, kNoScan), 1, written_bytes);
      if (probe::has_vm_flag(last, " hg")) ++huge;
    }
    return static_cast<double>(huge) / static_cast<double>(blocks);
  }

  void give_back(const void* block) {
    heap.free(block, Reuse::kAtOnce, Doomed::kSeen);
    Discarder(heap).discard_all();
  }

  static bool is_readable(const void* block) { return probe::has_vm_flag(block, " rd"); }

  void* last = nullptr;
};

TEST_F(Backed, HugePagesFollowWhatIsWritten) {
  if (const char* reason = probe::why_no_huge_pages()) GTEST_SKIP() << reason;
  EXPECT_GT(share_of_huge(256, kBlock), 0.6);
  EXPECT_LT(share_of_huge(512, 1), 0.2);
  EXPECT_EQ(share_of_huge(128, 1), 0);
}

TEST_F(Backed, SmallBlocksGetHugePagesOnceTheHeapIsNotSmall) {
  if (const char* reason = probe::why_no_huge_pages()) GTEST_SKIP() << reason;
  EXPECT_FALSE(probe::has_vm_flag(words(kKiB), " hg"));
  for (size_t bytes = 0; bytes < 10 * kMiB; bytes += kKiB) last = words(kKiB);
  EXPECT_TRUE(probe::has_vm_flag(last, " hg"));
}

TEST_F(Backed, FreeChunksAreUnmappedAndComeBackBeforeTheHeapGrows) {
  void** hole = words(16 * kMiB, kNoScan);
  std::memset(hole, 1, 16 * kMiB);
  void** above = words(16 * kMiB, kNoScan);
  give_back(hole);
  EXPECT_FALSE(is_readable(hole + 8 * kMiB / kWordSize));
  EXPECT_TRUE(is_readable(above));
  EXPECT_GT(words(20 * kMiB, kNoScan), above);
  void** again = words(16 * kMiB, kNoScan);
  EXPECT_EQ(again, hole);
  EXPECT_TRUE(is_zero(reinterpret_cast<std::byte*>(again), 16 * kMiB));
}

// Rule "vanishing memory".
TEST_F(Backed, FreeChunksStayReadableForWhoeverMayReadThem) {
  void** hole = words(16 * kMiB, kNoScan);
  void** inside = hole + 8 * kMiB / kWordSize;
  *inside = hole;
  heap.backing().keep_mapped_for(Backing::Reader::kTrace, true);
  give_back(hole);
  EXPECT_EQ(*inside, nullptr);
  heap.backing().keep_mapped_for(Backing::Reader::kTrace, false);
  Discarder(heap).discard_all();
  EXPECT_FALSE(is_readable(hole + 8 * kMiB / kWordSize));
}

TEST_F(Backed, TheHeapGrowsPastAMappingThatIsInItsWay) {
  std::byte* place = heap.spans().map().start_of(5 * kChunkPages);
  if (commit_unreserved(address_of(place), os_page_size()) != Committed::kYes)
    GTEST_SKIP() << "the heap's range had to be reserved";
  *place = std::byte{7};
  for (int i = 0; i < 40; ++i) {
    last = words(kMiB, kNoScan);
    ASSERT_NE(last, nullptr);
    std::memset(last, 1, kMiB);
  }
  give_back(last);
  EXPECT_EQ(*place, std::byte{7});
  EXPECT_FALSE(heap.find(place));
}

TEST_F(Backed, AShrunkBlocksTailIsFree) {
  void** block = words(kMiB, kNoScan);
  heap.shrink(block, 100 * kKiB);
  EXPECT_EQ(heap.find(block).size, 104 * kKiB);
  EXPECT_FALSE(heap.find(block + 104 * kKiB / kWordSize));
  EXPECT_EQ(heap.grown_bytes(), 104 * kKiB);
  EXPECT_EQ(words(kBlock, kNoScan), block + 104 * kKiB / kWordSize);
}

TEST_F(Backed, NoOtherHeapWouldBeLaidOverIt) {
  const uintptr_t base = heap.spans().map().base();
  EXPECT_FALSE(are_addresses_vacant(base - 64 * kMiB, 128 * kMiB));
}

TEST(StateArrays, CutUpAFreeArrayWhenTheirAreaCannotGrow) {
  StateArrays arrays;
  std::vector<uint8_t> area(arrays.bytes_wanted());
  arrays.set_limit(area.size());
  const size_t whole = arrays.allocate(kMaxStateBytes, area.data());
  EXPECT_FALSE(arrays.can_allocate(kMinStateBytes));
  arrays.free(whole, kMaxStateBytes, area.data());
  for (size_t offset = 0; offset < kMaxStateBytes; offset += 64) {
    ASSERT_TRUE(arrays.can_allocate(64));
    EXPECT_EQ(arrays.allocate(64, area.data()), whole + offset);
  }
  EXPECT_FALSE(arrays.can_allocate(kMinStateBytes));
  EXPECT_EQ(std::ranges::count(area, 0), std::ssize(area));
}

TEST(Clearing, ZeroesEveryByteAndNoOther) {
  constexpr size_t kBytes = 300 * kClearingStep + 48;
  auto* bytes = static_cast<std::byte*>(map_memory(kBytes + 1));
  bytes[kBytes] = std::byte{1};
  for (const StrayPages strays : {StrayPages::kClear, StrayPages::kDiscard}) {
    for (const size_t stride : {size_t{1}, kClearingStep - 1, 5 * kClearingStep + 7, kBytes - 1}) {
      for (size_t at = 0; at < kBytes; at += stride) bytes[at] = std::byte{1};
      clear_what_was_written(bytes, kBytes, strays);
      EXPECT_EQ(std::find(bytes, bytes + kBytes + 1, std::byte{1}), bytes + kBytes);
    }
  }
  unmap_memory(bytes, kBytes + 1);
}

}  // namespace
}  // namespace dgcx::gcx
