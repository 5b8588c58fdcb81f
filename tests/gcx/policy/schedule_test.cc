#include "gcx/policy/schedule.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "base/math.h"

namespace dgcx::gcx {
namespace {

constexpr SizingSettings kSettings{.min_growth = 2 * kMiB, .cpus = 2};

struct Program {
  size_t live = 512 * kMiB;
  double survival = 0.001;  // The share of new blocks that replace old ones.
  double writes = 0;        // Bytes of old pages written for each byte allocated,
  size_t hot = SIZE_MAX;    // among this many.
  bool rests = false;       // Now and then, which lets the rounds catch up with the writes.
  double nanoseconds_per_byte = 0.5;
  size_t roots = 0;  // Of the live bytes.
  unsigned threads = 1;
};

// Marking takes a quarter of a nanosecond for each byte.
class Simulation {
 public:
  explicit Simulation(Mode mode) { schedule.set_mode(mode); }

  void run(const Program& program, size_t total) {
    for (size_t allocated = 0; allocated < total;) {
      schedule.foresee(kSettings, 0);
      const Plan plan = schedule.plan(kSettings);
      const size_t growth =
          plan.allowance + (plan.kind == CycleKind::kConcurrent ? plan.runway.length : 0);
      allocated += growth;
      collect(program, plan, growth);
    }
  }

  Schedule schedule;
  std::map<CycleKind, size_t> counts;
  size_t work = 0;
  size_t peak = 0;
  Duration longest_stop{};
  size_t tracked_collections = 0;

 private:
  static size_t share(size_t bytes, double factor) { return static_cast<double>(bytes) * factor; }

  void collect(const Program& program, const Plan& plan, size_t growth) {
    const bool is_minor = plan.kind == CycleKind::kMinor;
    const size_t promoted = share(growth, program.survival);
    const size_t written = std::min({share(growth, program.writes), program.hot, program.live});
    peak = std::max(peak, marked_ + growth);
    marked_ = is_minor ? marked_ + promoted : program.live;
    CycleReport report{
        .kind = plan.kind,
        .measured = {marked_, is_minor ? promoted + written : program.live, program.threads},
        .growth = growth,
        .fleeting_root_bytes = program.roots,
        .rescanned_bytes = plan.kind == CycleKind::kFull ? 0 : written,
        .has_armed_pages = plan.needs_tracking,
        .took_one_pause = plan.kind != CycleKind::kConcurrent,
        .pace = {}};
    if (is_minor && plan.full_kind == CycleKind::kConcurrent && written > 32 * kMiB)
      report.took_one_pause = false;
    report.written_bytes = report.rescanned_bytes * (report.took_one_pause ? 1 : 2);
    if (program.rests && !report.took_one_pause) report.rescanned_bytes = 0;
    report.start = clock_ += Duration(share(growth, program.nanoseconds_per_byte));
    report.end = clock_ += Duration(report.measured.scanned_bytes / 4);
    report.longest_pause = Duration(
        (report.took_one_pause ? report.measured.scanned_bytes : report.rescanned_bytes) / 4);
    if (plan.kind == CycleKind::kFull) longest_stop = std::max(longest_stop, report.longest_pause);
    schedule.note(kSettings, report);
    ++counts[plan.kind];
    work += report.measured.scanned_bytes + (is_minor ? 0 : report.written_bytes);
    tracked_collections += plan.needs_tracking ? 1 : 0;
  }

  size_t marked_ = 0;
  Duration clock_{};
};

Simulation simulate(Mode mode, const Program& program, size_t total = 64 * kGiB) {
  Simulation simulation(mode);
  simulation.run(program, total);
  return simulation;
}

size_t stopping_work(const Program& program) { return simulate(Mode::kStopTheWorld, program).work; }

TEST(Schedule, EachModeUsesItsOwnKinds) {
  using enum CycleKind;
  const auto kinds = [](Mode mode) {
    std::vector<CycleKind> used;
    for (const auto& [kind, count] : simulate(mode, {}).counts) used.push_back(kind);
    return used;
  };
  EXPECT_EQ(kinds(Mode::kStopTheWorld), (std::vector{kFull}));
  EXPECT_EQ(kinds(Mode::kGenerational), (std::vector{kFull, kMinor}));
  EXPECT_EQ(kinds(Mode::kConcurrent), (std::vector{kMinor, kConcurrent}));
  EXPECT_EQ(kinds(Mode::kAuto), (std::vector{kFull, kMinor, kConcurrent}));
}

TEST(Schedule, ASmallHeapIsNeverTracked) {
  EXPECT_EQ(simulate(Mode::kAuto, {.live = 20 * kMiB}, 4 * kGiB).tracked_collections, 0U);
}

TEST(Schedule, AProgramThatUsesEveryCpuPutsUpWithLongerPauses) {
  const auto tracked = [](size_t live, unsigned threads) {
    return simulate(Mode::kAuto, {.live = live, .threads = threads}, 4 * kGiB).tracked_collections;
  };
  EXPECT_GT(tracked(64 * kMiB, 1), 0U);
  EXPECT_EQ(tracked(64 * kMiB, 2), 0U);
  EXPECT_GT(tracked(128 * kMiB, 2), 0U);
}

TEST(Schedule, AQuietHeapStopsTheWorldOnceAndCostsLittle) {
  Simulation result = simulate(Mode::kAuto, {}, 2 * kGiB);
  result.peak = 0;
  result.run({}, 62 * kGiB);
  EXPECT_EQ(result.counts[CycleKind::kFull], 1U);
  EXPECT_LT(result.work, stopping_work({}) / 8);
  EXPECT_LT(result.peak, 1.4 * Program{}.live);
}

TEST(Schedule, PromotionStaysWithinTheUsualHeapSize) {
  const Program program{.survival = 0.2};
  EXPECT_LE(simulate(Mode::kAuto, program).peak, simulate(Mode::kStopTheWorld, program).peak);
}

TEST(Schedule, GarbageThatAConcurrentCycleMustKeepEarnsNoAllowance) {
  const auto room_after = [](size_t found_late, size_t reclaimed) {
    Schedule schedule;
    schedule.set_mode(Mode::kConcurrent);
    const size_t marked = 300 * kMiB + found_late;
    schedule.note(kSettings, {.kind = CycleKind::kConcurrent,
                              .measured = {marked, marked},
                              .growth = 200 * kMiB,
                              .reclaimed_bytes = reclaimed,
                              .took_one_pause = false,
                              .pace = {150 * kMiB, marked, 0, 300 * kMiB}});
    const Plan plan = schedule.plan(kSettings);
    return plan.allowance + plan.runway.length;
  };
  const size_t usual = room_after(0, 200 * kMiB);
  EXPECT_LT(room_after(150 * kMiB, 200 * kMiB), usual * 11 / 10);
  EXPECT_GT(room_after(150 * kMiB, 0), usual * 14 / 10) << "a heap that grows does earn it";
}

TEST(Schedule, OldGarbageIsFoundSoonerInASlowProgram) {
  const size_t allowance = allowed_growth(kSettings, {512 * kMiB, 512 * kMiB});
  EXPECT_GE(simulate(Mode::kAuto, {}).counts[CycleKind::kConcurrent], 64 * kGiB / allowance / 17);
  EXPECT_GE(simulate(Mode::kAuto, {.nanoseconds_per_byte = 1000}).counts[CycleKind::kConcurrent],
            64 * kGiB / allowance * 2 / 3);
}

TEST(Schedule, TheNurseryGrowsToPayForAHotSet) {
  const Program program{.writes = 100, .hot = 10 * kMiB};
  EXPECT_LT(simulate(Mode::kAuto, program).work, stopping_work(program) * 0.75);
}

TEST(Schedule, MinorCollectionsThatDoNotPayAreRare) {
  for (const Program& program : {Program{.survival = 1}, Program{.writes = 2, .hot = 100 * kMiB}}) {
    Simulation result = simulate(Mode::kAuto, program);
    EXPECT_LE(result.counts[CycleKind::kMinor], result.counts[CycleKind::kConcurrent] + 1);
    EXPECT_EQ(result.counts[CycleKind::kFull], 1U);
  }
}

TEST(Schedule, ItBacksOffFromAProgramThatWritesEverywhere) {
  const Program program{.writes = 50};
  const Simulation result = simulate(Mode::kAuto, program);
  EXPECT_LE(result.tracked_collections, 3U);
  EXPECT_LT(result.work, stopping_work(program) * 1.05);
}

TEST(Schedule, ItKeepsMarkingBesideSuchAProgramIfThatKeepsPausesShort) {
  Simulation result = simulate(Mode::kAuto, {.writes = 50, .rests = true});
  EXPECT_EQ(result.counts[CycleKind::kFull], 1U);
  EXPECT_LT(result.counts[CycleKind::kMinor], result.counts[CycleKind::kConcurrent] / 2);
}

Duration longest_stop_while_growing(Duration goal) {
  Simulation simulation(Mode::kAuto);
  simulation.schedule.set_pause_goal(goal);
  for (size_t live = kMiB; live < kGiB; live += live / 2) simulation.run({.live = live}, 1);
  return simulation.longest_stop;
}

TEST(Schedule, ItSeesALongPauseComing) {
  using std::chrono::milliseconds;
  EXPECT_LT(longest_stop_while_growing({}), milliseconds(9));
  EXPECT_LT(longest_stop_while_growing(milliseconds(2)), milliseconds(2));
}

TEST(Schedule, AllThatPiledUpWhileCollectionsWereDisabledMayBeLive) {
  Simulation simulation = simulate(Mode::kAuto, {.live = kMiB}, 64 * kMiB);
  simulation.schedule.foresee(kSettings, kGiB);
  EXPECT_EQ(simulation.schedule.plan(kSettings).kind, CycleKind::kConcurrent);
}

TEST(Schedule, AHeapThatIsMostlyStacksIsNotTracked) {
  EXPECT_EQ(simulate(Mode::kAuto, {.roots = 400 * kMiB}).tracked_collections, 0U);
}

TEST(Schedule, ItMovesUpAgainOnceTheWritesStopAndDownWhenTheHeapShrinks) {
  Simulation simulation = simulate(Mode::kAuto, {.writes = 50}, 4 * kGiB);
  EXPECT_FALSE(simulation.schedule.plan(kSettings).needs_tracking);
  simulation.run({}, 32 * kGiB);
  EXPECT_EQ(simulation.schedule.plan(kSettings).kind, CycleKind::kMinor);
  simulation.run({.live = 4 * kMiB}, 16 * kGiB);
  EXPECT_FALSE(simulation.schedule.plan(kSettings).needs_tracking);
}

TEST(Schedule, WithoutABaselineTheNextCollectionIsFull) {
  Simulation simulation = simulate(Mode::kConcurrent, {}, kGiB);
  simulation.schedule.lose_baseline();
  EXPECT_EQ(simulation.schedule.plan(kSettings).kind, CycleKind::kConcurrent);
}

TEST(Schedule, ReservedMemoryIsFilledFirstInEveryMode) {
  const Simulation simulation = simulate(Mode::kConcurrent, {}, kGiB);
  EXPECT_GE(simulation.schedule.plan({.min_growth = kMiB, .reserved_bytes = 2 * kGiB}).allowance,
            kGiB);
}

TEST(Runway, MarkingMustKeepPaceWithAllocation) {
  const Runway runway{.length = 100, .work = 400};
  EXPECT_FALSE(runway.is_behind(0, 0));
  EXPECT_TRUE(runway.is_behind(50, 199));
  EXPECT_FALSE(runway.is_behind(50, 200));
  EXPECT_TRUE(runway.is_behind(100, 1000));
}

}  // namespace
}  // namespace dgcx::gcx
