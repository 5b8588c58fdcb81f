// What a collection leaves behind, where a later one would take it for a reference.

#include <utility>

#include "base/compiler.h"
#include "tests/c_api/bait.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names for the bounds of static data.
extern "C" char __data_start[], _end[];

namespace dgcx {
namespace {

constexpr size_t kBlockSize = 1200;  // Nothing else allocates it.

DGCX_READS_ANY_MEMORY size_t count_pointers(const char* begin, const char* end,
                                            const std::vector<uintptr_t>& inverted_blocks) {
  size_t count = 0;
  for (const auto* word = reinterpret_cast<const AnyWord*>(begin);
       word + 1 <= reinterpret_cast<const AnyWord*>(end); ++word) {
    for (const uintptr_t inverted : inverted_blocks)
      count += inverted - ~*word < kBlockSize ? 1 : 0;
  }
  return count;
}

// Half of the blocks live, in a list, and half die with finalizers.
TEST(Traces, ACollectionLeavesNoPointerOnItsStackOrInStaticData) {
  std::vector<uintptr_t> inverted_blocks;
  run_apart([&] {
    void* list = nullptr;
    for (int i = 0; i < 100; ++i) {
      auto** block = static_cast<void**>(
          i % 2 == 0 ? dgcx_alloc(kBlockSize) : dgcx_alloc_finalized(kBlockSize, [](void*) {}));
      inverted_blocks.push_back(~reinterpret_cast<uintptr_t>(block));
      if (i % 2 == 0) *block = std::exchange(list, block);
    }
    dgcx_add_root(list);
  });
  run_apart([&] {
    const char* frame = static_cast<const char*>(__builtin_frame_address(0));
    dgcx_collect();
    EXPECT_EQ(count_pointers(frame - (64 << 10), frame, inverted_blocks), 0U);
  });
  EXPECT_EQ(count_pointers(__data_start, _end, inverted_blocks), 0U);
}

}  // namespace
}  // namespace dgcx
