#include <sstream>

#include "gcx/check/poison.h"
#include "tests/gcx/collector_fixture.h"

namespace dgcx::gcx {
namespace {

std::string text_of(const void* address) {
  std::ostringstream text;
  text << address;
  return text.str();
}

using Checking = CollectorTest;

// Each test damages the heap in the middle of a mark, as a fault in the collector would.
class Verifying : public Checking {
 protected:
  void SetUp() override {
    Checking::SetUp();
    markers.helpers().dismiss();  // A death test wants one thread.
    setup.options.verify = true;
  }

  void TearDown() override {
    damage_ = nullptr;
    Checking::TearDown();
  }

  void scan_roots(uintptr_t stack_top, RangeVisitor visit) override {
    ExactHost::scan_roots(stack_top, visit);
    markers.lead().drain_as_lead();
    if (damage_) damage_();
  }

  void expect_report(const std::function<void()>& damage, const std::string& report) {
    collect();  // The undamaged heap passes.
    damage_ = damage;
    EXPECT_DEATH(collect(), report);
    damage_ = nullptr;
  }

  SpanTable& spans() { return heap.supply().spans(); }
  PageIndex span_of(const void* block) { return spans().map().span_of(block); }

  void unmark(const void* block) {
    uint8_t* state = spans().state_of(block);
    State::load(state).with_colour(Colour::kYoung).store(state);
  }

  std::function<void()> damage_;
};

TEST_F(Verifying, NamesBothEndsOfAMissedReference) {
  void** parent = rooted(words(64));
  void** child = words(32);
  parent[3] = child + 1;
  expect_report([&] { unmark(child); }, "block at " + text_of(child) +
                                            " \\(32 bytes\\) is reachable.*offset 24 of the " +
                                            "block at " + text_of(parent) + " \\(64 bytes\\)");
}

TEST_F(Verifying, FindsAPointerStoredBehindTheMarker) {
  void** parent = rooted(words(100'000));
  void* unreached = words(16);
  damage_ = [&] { parent[12'000] = unreached; };
  EXPECT_DEATH(collect(), "offset 96000 of the block at " + text_of(parent));
}

TEST_F(Verifying, NamesAStackWord) {
  rooted(words(16));
  void** block = rooted(words(48));
  expect_report([&] { unmark(block); }, "word at " + text_of(&stack[1]) + ", in a thread's stack");
}

TEST_F(Verifying, NamesARegisteredRoot) {
  void** block = words(48);
  ASSERT_TRUE(registrations.add_root(block));
  expect_report([&] { unmark(block); }, text_of(block) + ".*one of the registered roots");
}

TEST_F(Verifying, FollowsWhatAFinalizerNeeds) {
  void** holder = rooted(words(32, kNoScan | kFinalize));
  holder[1] = words(16);
  expect_report([&] { unmark(holder[1]); }, "finalizer of the block at " + text_of(holder));
}

TEST_F(Verifying, StartsFromItsOwnCopyOfTheRoots) {
  void** block = rooted(words(48));
  expect_report(
      [&] {
        stack.back() = nullptr;
        unmark(block);
      },
      text_of(block) + " \\(48 bytes\\) is reachable");
}

TEST_F(Verifying, CopesWithMoreRootsThanItHadRoomFor) {
  std::vector<std::vector<void*>> ranges(200);
  for (auto& range : ranges) {
    std::generate_n(std::back_inserter(range), 1000, [] { return words(16); });
    ASSERT_TRUE(registrations.add_range(range.data(), range.size() * kWordSize));
  }
  collect();
  for (const auto& range : ranges) ASSERT_TRUE(std::ranges::all_of(range, exists));
}

TEST_F(Verifying, ChecksThePageMap) {
  const PageIndex span = span_of(rooted(words(100'000, kNoScan)));
  expect_report([&] { PageMap(spans().map()).set_entry(span + 2, {}); }, "page map disagrees");
}

TEST_F(Verifying, ChecksTheFreePages) {
  const PageIndex span = span_of(rooted(words(100'000)));
  expect_report([&] { heap.supply().pages().give_back(Pool::kScanned, span + 1, 1); },
                "both free and in a span");
}

TEST_F(Verifying, ChecksTheStates) {
  const PageIndex span = span_of(rooted(words(100'000)));
  expect_report([&] { spans().map().states_of(span)[1] = State::young(0).bits(); },
                "past the end of a span");
  expect_report([&] { spans().map().states_of(span)[0] = kNoScan; }, "free slot has attributes");
}

TEST_F(Verifying, ChecksThatFinalizersCanBeFound) {
  const PageIndex span = span_of(rooted(words(64, kFinalize)));
  expect_report([&] { spans().finalizable().clear(span); }, "not searched for them");
}

TEST_F(Verifying, ChecksWhoOwnsASpan) {
  const PageIndex span = span_of(rooted(words(64)));
  expect_report([&] { spans()[span].use = SpanUse::kIdle; }, "span that is not its own");
}

TEST_F(Verifying, ChecksTheBins) {
  const PageIndex span = span_of(rooted(words(64)));
  mutators.return_own_spans();
  expect_report([&] { spans()[span].next = span; }, "list is broken");
}

bool is_poisoned(const void* block, size_t size) {
  const std::span bytes(static_cast<const uint8_t*>(block), size);
  return std::ranges::all_of(bytes, [](uint8_t byte) { return byte == kPoison; });
}

TEST_F(Checking, PoisonsWhatIsReclaimedAndNothingElse) {
  setup.options.poison = true;
  for (const size_t size : {32, 4096, 65'536}) {
    void** kept = rooted(words(size));
    void** dead = words(size);
    void** freed = words(size);
    free(freed, Reuse::kAtOnce);
    EXPECT_TRUE(is_poisoned(freed, size));
    collect();
    EXPECT_TRUE(is_poisoned(dead, size));
    EXPECT_EQ(std::count(kept, kept + size / kWordSize, nullptr), size / kWordSize);
    EXPECT_EQ(words(size)[0], nullptr);
  }
}

TEST_F(Checking, LeavesAFinalizersReferentsUnpoisoned) {
  setup.options.poison = true;
  words(32, kFinalize)[0] = words(32);
  on_finalize = [](const Block& block) {
    EXPECT_EQ(*reinterpret_cast<void***>(block.base)[0], nullptr);
  };
  collect();
  EXPECT_EQ(finalized.size(), 1);
}

TEST_F(Checking, StressCollectsEverySoManyAllocationsUnlessDisabled) {
  setup.options.stress = 7;
  const auto collections_in_70_allocations = [] {
    const size_t before = timings().collections;
    for (int i = 0; i < 70; ++i) words(i == 33 ? 40'000 : 16);
    return timings().collections - before;
  };
  EXPECT_EQ(collections_in_70_allocations(), 0);
  pacer.enable();
  EXPECT_EQ(collections_in_70_allocations(), 10);
  pacer.disable();
}

}  // namespace
}  // namespace dgcx::gcx
