#include "tests/gcx/tracked_fixture.h"

namespace dgcx::gcx {
namespace {

class Standing : public TrackedTest, public testing::WithParamInterface<bool> {
 protected:
  static constexpr size_t kSize = 640 * kKiB;
  static constexpr size_t kWords = kSize / kWordSize;

  void SetUp() override {
    tracker_.is_armed_once = GetParam();
    TrackedTest::SetUp();
  }

  void TearDown() override {
    drop_range();
    TrackedTest::TearDown();
  }

  // Neither end is at the end of a page.
  void add_range() {
    drop_range();
    range_ = static_cast<void**>(map_memory(kSize + 2 * kWordSize)) + 1;
    ASSERT_TRUE(registrations.add_range(range_, kSize));
  }

  void drop_range() {
    if (range_ == nullptr) return;
    registrations.remove_range(range_);
    unmap_memory(std::exchange(range_, nullptr) - 1, kSize + 2 * kWordSize);
  }

  void keeps_what_moves_into_a_range() {
    for (const size_t word : {size_t{0}, kWords / 3, kWords - 1}) {
      at_every_step(
          [&] {
            add_range();
            range_[kWords / 2] = words(32);
            tail_[1] = words(32);
          },
          [&] { range_[word] = std::exchange(tail_[1], nullptr); },
          [&] { EXPECT_TRUE(exists(range_[word]) && exists(range_[kWords / 2])); });
    }
  }

  void** range_ = nullptr;
};

INSTANTIATE_TEST_SUITE_P(, Standing, testing::Bool());

TEST_P(Standing, APointerMayMoveIntoALargeRange) { keeps_what_moves_into_a_range(); }

TEST_P(Standing, OrIntoOneThatCannotBeTracked) {
  tracker_.covers_outside = false;
  keeps_what_moves_into_a_range();
}

TEST_P(Standing, OrIntoOneThatCannotBeReadBesideTheProgram) {
  tracker_.reads_outside = false;
  keeps_what_moves_into_a_range();
}

TEST_P(Standing, ARangeMayBeReplacedAtAnyMoment) {
  at_every_step(
      [&] {
        add_range();
        range_[kWords / 2] = block_ = words(32);
      },
      [&] {
        add_range();
        range_[kWords / 2] = block_;
      },
      [&] { EXPECT_TRUE(exists(block_)); });
}

TEST_P(Standing, RootsMayComeAndGoAtAnyMoment) {
  std::vector<void*> roots;
  at_every_step(
      [&] {
        registrations.clear();
        roots.resize(10'000);
        for (void*& root : roots) registrations.add_root(root = words(16));
        tail_[1] = words(32);
      },
      [&] {
        // Each removal moves the last root, which may not have been read, to the front.
        for (size_t i = 0; i < 100; ++i) registrations.remove_root(roots[i]);
        roots.erase(roots.begin(), roots.begin() + 100);
        registrations.add_root(roots.emplace_back(std::exchange(tail_[1], nullptr)));
      },
      [&] { EXPECT_TRUE(std::ranges::all_of(roots, exists)); });
}

class StandingInMinors : public Standing {
 protected:
  struct LastReport : Listener {
    void after_cycle(const CycleReport& ended, const Status& /*status*/) override {
      report = ended;
    }
    CycleReport report;
  };

  LastReport last_;
};

INSTANTIATE_TEST_SUITE_P(, StandingInMinors, testing::Values(false));

TEST_P(StandingInMinors, OnlyWhatIsNewOrWrittenIsRead) {
  setup.listener = &last_;
  add_range();
  for (int i = 0; i < 10'000; ++i) registrations.add_root(words(16));
  ASSERT_TRUE(minor());
  EXPECT_GT(last_.report.root_bytes, kSize);
  void* added = words(32);
  registrations.add_root(added);
  range_[kWords / 2] = words(32);
  ASSERT_TRUE(minor());
  EXPECT_LT(last_.report.root_bytes, 3 * os_page_size());
  EXPECT_TRUE(exists(added) && exists(range_[kWords / 2]));
}

TEST_P(StandingInMinors, ARootCountsAgainIfItsBlockHasBeenReplaced) {
  void* first = words(100'000);
  registrations.add_root(first);
  ASSERT_TRUE(minor());
  free(first, Reuse::kAtOnce);
  ASSERT_EQ(words(100'000), first);
  registrations.add_root(first);
  ASSERT_TRUE(minor());
  EXPECT_TRUE(exists(first));
}

}  // namespace
}  // namespace dgcx::gcx
