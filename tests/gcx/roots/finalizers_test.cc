#include <set>
#include <thread>

#include "tests/gcx/collector_fixture.h"

namespace dgcx::gcx {
namespace {

using Finalization = CollectorTest;

// Rule "finalizers keep their referents".
TEST_F(Finalization, ReferentsLastUntilTheNextCollection) {
  void** first = words(32, kFinalize);
  void** second = words(32, kFinalize);
  first[0] = second;
  second[0] = first;
  void* data = first[1] = words(64);
  on_finalize = [&](const Block& /*block*/) {
    collect();
    EXPECT_TRUE(exists(first) && exists(second) && exists(data));
  };
  collect();
  EXPECT_EQ(std::set(finalized.begin(), finalized.end()), (std::set<const void*>{first, second}));
  collect();
  EXPECT_EQ(finalized.size(), 2U);
  EXPECT_FALSE(is_kept(first) || is_kept(second) || is_kept(data));
}

TEST_F(Finalization, APointerFreeBlockKeepsOnlyItsExtraReference) {
  void** block = rooted(words(32, kFinalize | kNoScan));
  void* hidden = block[0] = words(16);
  void* extra = block[1] = words(16);
  collect();
  EXPECT_TRUE(exists(extra));
  EXPECT_FALSE(exists(hidden));
  stack.clear();
  on_finalize = [&](const Block& /*block*/) {
    collect();
    EXPECT_TRUE(exists(extra));
  };
  collect();
  EXPECT_EQ(finalized.size(), 1U);
}

TEST_F(Finalization, AResurrectedBlockLivesAndIsNotFinalizedAgain) {
  void* block = words(32, kFinalize);
  on_finalize = [&](const Block& dead) { rooted(dead.base); };
  for (int i = 0; i < 3; ++i) collect();
  EXPECT_TRUE(exists(block));
  stack.clear();
  collect();
  EXPECT_EQ(finalized.size(), 1U);
}

TEST_F(Finalization, CanBeAskedForLater) {
  void* small = words(32);
  void* large = words(kMiB);
  for (void* block : {small, large}) heap.change_attrs(block, kFinalize, 0);
  heap.change_attrs(words(32, kFinalize), 0, kFinalize);
  collect();
  EXPECT_EQ(std::set(finalized.begin(), finalized.end()), (std::set<const void*>{small, large}));
}

// Rule "one turn at a time".
TEST_F(Finalization, GoesOnAfterAThrow) {
  for (int i = 0; i < 1000; ++i) words(32, kFinalize);
  on_finalize = [&](const Block& /*block*/) {
    EXPECT_TRUE(t_in_finalizer);
    if (finalized.size() % 300 == 0) throw 1;
  };
  for (int i = 0; i < 3; ++i) EXPECT_THROW(collect(), int);
  EXPECT_FALSE(t_in_finalizer);
  collect();
  EXPECT_EQ(finalized.size(), 1000U);
  EXPECT_EQ(std::set(finalized.begin(), finalized.end()).size(), 1000U);
}

TEST_F(Finalization, AfterAThrowTheRestAreOrdinaryBlocksAgain) {
  std::vector<void**> blocks(500);
  for (void**& block : blocks) block = words(32, kFinalize);
  for (void** block : blocks) block[0] = words(16);
  on_finalize = [](const Block& /*block*/) { throw 1; };
  EXPECT_THROW(collect(), int);
  on_finalize = nullptr;
  std::erase(blocks, finalized.at(0));
  for (void** block : blocks) {
    ASSERT_EQ(find_at(block).attrs, kFinalize);
    ASSERT_TRUE(exists(block[0]));
  }
  words(kMiB);
  EXPECT_EQ(finalized.size(), 1U) << "only a collection may run them";
  rooted(blocks.front());
  rooted(blocks.back());
  collect();
  EXPECT_EQ(finalized.size(), 498U);
}

// Rule "exact answers".
TEST_F(Finalization, WhatIsKeptOnlyForThemIsHiddenAndNotCountedAsUsed) {
  const size_t used = usage().used;
  void** owner = words(32, kFinalize);
  void* owned = owner[0] = words(100'000);
  collect();
  ASSERT_TRUE(is_kept(owner) && is_kept(owned));
  EXPECT_FALSE(exists(owner) || exists(owned));
  EXPECT_EQ(extend(owned, 1, 1), 0U);
  free(owned, Reuse::kAtOnce);
  EXPECT_TRUE(is_kept(owned));
  EXPECT_EQ(usage().used, used);
}

// Holds a finalizer up until the other threads have had every chance to get past it.
class SlowFinalization : public Finalization {
 protected:
  void expect_to_wait(const std::function<void()>& call) {
    std::atomic<bool> has_ended = false;
    std::thread other;
    words(32, kFinalize);
    on_finalize = [&](const Block& /*block*/) {
      other = std::thread([&] {
        call();
        EXPECT_TRUE(has_ended);
      });
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      has_ended = true;
    };
    collect();
    other.join();
  }
};

TEST_F(SlowFinalization, QueriesWait) {
  expect_to_wait([&] { finalizers.await(); });
}

TEST_F(SlowFinalization, DisablingWaits) {
  expect_to_wait([&] { collections.disable(); });
}

TEST_F(SlowFinalization, AllocationGoesOnOnlyUntilACollectionIsDue) {
  pacer.enable();
  expect_to_wait([] {
    for (int i = 0; i < 32; ++i) words(kMiB, kNoScan);
  });
  pacer.disable();
}

TEST_F(SlowFinalization, ButItDoesGoOn) {
  words(32, kFinalize);
  on_finalize = [](const Block& /*block*/) {
    std::thread([] { EXPECT_NE(words(100'000), nullptr); }).join();
  };
  collect();
  EXPECT_EQ(finalized.size(), 1U);
}

TEST_F(Finalization, AnObserverMayThrow) {
  static CollectionEvent::Phase throws_at;
  const auto notify = [](const CollectionEvent& event, const Observer& /*self*/) {
    if (event.phase == throws_at) throw 1;
  };
  const Observer observer{notify, nullptr, nullptr};
  for (const auto phase : {CollectionEvent::Phase::kBegin, CollectionEvent::Phase::kEnd}) {
    finalized.clear();
    words(32, kFinalize);
    throws_at = phase;
    ASSERT_TRUE(observers.add(observer));
    EXPECT_THROW(collect(), int);
    observers.remove(observer);
    std::thread(collect).join();
    EXPECT_EQ(finalized.size(), 1U);
  }
}

TEST_F(Finalization, EveryDeadBlockAmongLiveOnesKeepsItsOwnReferent) {
  std::set<const void*> dead;
  for (int i = 0; i < 5000; ++i) {
    void** block = words(48, kFinalize);
    block[i % 6] = words(16, kNoScan);
    if (i % 7 < 2) rooted(block);
    if (i % 7 >= 2) dead.insert(block);
  }
  on_finalize = [&](const Block& block) {
    const std::span fields(reinterpret_cast<void**>(block.base), 6);
    EXPECT_EQ(std::ranges::count_if(fields, [](void* field) { return field && exists(field); }), 1);
    if (finalized.size() % 1000 == 0) collect();
  };
  collect();
  EXPECT_EQ(finalized.size(), dead.size());
  EXPECT_EQ(std::set(finalized.begin(), finalized.end()), dead);
}

TEST_F(Finalization, FreeIsIgnoredInside) {
  void* other = rooted(words(32));
  words(32, kFinalize);
  on_finalize = [&](const Block& /*block*/) { free(other, Reuse::kAtOnce); };
  collect();
  EXPECT_EQ(finalized.size(), 1U);
  EXPECT_TRUE(exists(other));
}

TEST_F(Finalization, AFinalizerThatMakesMoreWorkCannotLoopForEver) {
  words(32, kFinalize);
  on_finalize = [](const Block& /*block*/) {
    words(32, kFinalize);
    collect();
  };
  collect();
  EXPECT_EQ(finalized.size(), 1U);
  on_finalize = nullptr;
  collect();
  EXPECT_EQ(finalized.size(), 2U);
}

TEST_F(Finalization, SelectedBlocksGoWhetherReachableOrNot) {
  void** chosen = rooted(words(32, kFinalize));
  void** spared = rooted(words(32, kFinalize));
  std::vector<const void*> freed;
  finalizers.run_selected(
      [&](const Block& block) { return block.base == static_cast<void*>(chosen); },
      [&](const Block& block) { freed.push_back(block.base); });
  EXPECT_EQ(finalized, std::vector<const void*>{chosen});
  EXPECT_EQ(freed, finalized);
  EXPECT_EQ(find_at(spared).attrs, kFinalize);
}

TEST_F(Finalization, AnExplicitCollectionReturnsWhatADeadOwnerHeld) {
  void* payload = words(32, kFinalize)[0] = words(16 * kMiB, kNoScan);
  collect();
  EXPECT_FALSE(is_kept(payload));
}

}  // namespace
}  // namespace dgcx::gcx
