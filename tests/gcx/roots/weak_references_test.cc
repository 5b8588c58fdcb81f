#include "gcx/roots/weak_references.h"

#include <gtest/gtest.h>

namespace dgcx::gcx {
namespace {

TEST(WeakReferences, AreClearedWithTheirOwnBlockOnly) {
  WeakReferences references;
  std::array<std::array<char, 16>, 3> blocks{};
  std::vector<WeakReference*> made;
  for (size_t i = 0; i < 9; ++i)
    made.push_back(references.create(&blocks[i % 3][i], &blocks[i % 3]));
  WeakReference* outside = references.create(&references, nullptr);
  references.destroy(made[3]);  // From the middle of its block's list.
  references.clear_for(&blocks[0]);
  {
    const Locked locked(references.lock());
    references.clear_dead([&](const void* block) { return block == &blocks[2]; });
  }
  for (const size_t i : {0, 1, 4, 6, 7}) EXPECT_EQ(made[i]->get(), nullptr) << i;
  for (const size_t i : {2, 5, 8}) EXPECT_EQ(made[i]->get(), &blocks[2][i]);
  EXPECT_EQ(outside->get(), &references);
}

}  // namespace
}  // namespace dgcx::gcx
