#include "gcx/process/walk.h"

#include <map>

#include "tests/gcx/collector_fixture.h"

namespace dgcx::gcx {
namespace {

using Walk = CollectorTest;

TEST_F(Walk, SeesTheRootsThatAMarkerWouldAndChangesNothing) {
  using enum Root::Kind;
  void* on_stack = rooted(words(32));
  void* registered = words(32);
  void* in_range = words(32);
  void* latest = words(kMiB);
  void* garbage = words(32, kFinalize);
  ASSERT_TRUE(registrations.add_root(registered) && registrations.add_range(&in_range, kWordSize));
  scans_threads = false;
  std::multimap<const void*, Root::Kind> found;
  ASSERT_TRUE(walk_heap(*this, [&](const StoppedHeap& stopped) {
    stopped.for_each_root([&](const Root& root) {
      for (const uintptr_t word : root.words)
        found.emplace(stopped.block_at(pointer_to(word)).base, root.kind);
    });
  }));
  EXPECT_EQ(found.lower_bound(on_stack)->second, kThread);
  EXPECT_EQ(found.lower_bound(registered)->second, kRegistered);
  EXPECT_EQ(found.lower_bound(in_range)->second, kRegisteredRange);
  EXPECT_EQ(found.lower_bound(latest)->second, kAttaching);
  EXPECT_EQ(found.count(on_stack) + found.count(registered) + found.count(latest), 3U);
  EXPECT_TRUE(exists(garbage) && finalized.empty());
}

}  // namespace
}  // namespace dgcx::gcx
