#pragma once

#include <cstring>
#include <map>

#include "gcx/check/checks.h"
#include "gcx/cycle/concurrent_mark.h"
#include "gcx/cycle/driver.h"
#include "gcx/cycle/statistics.h"
#include "tests/gcx/collector_fixture.h"

namespace dgcx::gcx {

// Finds writes by comparing each armed page with a copy, and can be made to fail or to lie.
class FakeTracker final : public WriteTracker {
 public:
  static constexpr size_t kCard = 4 * kKiB;

  const char* start() override { return refusal; }
  void stop(Range /*heap*/) override { armed_.clear(); }
  void relax() override { armed_.clear(); }

  bool take_written(Range /*heap*/, std::span<const Range> parts,
                    thread::RangeVisitor visit) override {
    for (const Range& part : parts) {
      for (uintptr_t card = part.begin; card < part.end; card += kCard) {
        const auto [copy, is_new] = armed_.try_emplace(card);
        if (!is_new && std::memcmp(copy->second.data(), pointer_to(card), kCard) == 0) continue;
        std::memcpy(copy->second.data(), pointer_to(card), kCard);
        if (!fails && card != round_down(address_of(overlooked), kCard)) visit(card, card + kCard);
      }
    }
    return !fails;
  }

  const char* blind_spot() override { return blindness; }

  const char* refusal = nullptr;
  const char* blindness = nullptr;
  bool fails = false;
  const void* overlooked = nullptr;

 private:
  std::map<uintptr_t, std::array<std::byte, kCard>> armed_;
};

// Mode concurrent, with every check on. Collections are disabled, so the collector threads sleep
// and a test takes each step itself.
class TrackedTest : public CollectorTest {
 protected:
  using Phase = ConcurrentMark::Phase;

  void SetUp() override {
    CollectorTest::SetUp();
    minimize();
    g_checks = {.verify = true, .checksum = true, .poison = true};
    restart_with(&tracker_);
  }

  void TearDown() override {
    stack.clear();
    on_finalize = nullptr;
    collect();
    set_mode(Mode::kStopTheWorld);
    g_tracking.dismiss();
    g_tracking.use(nullptr);
    g_checks = {};
    end_threads();
    CollectorTest::TearDown();
  }

  static void set_mode(Mode mode) {
    g_pacer.update(
        [&](SizingSettings& /*settings*/, Schedule& schedule) { schedule.set_mode(mode); });
  }

  static void restart_with(WriteTracker* tracker) {
    g_tracking.dismiss();
    g_tracking.use(tracker);
    set_mode(Mode::kConcurrent);
    collect();
  }

  // A death test wants one thread.
  static void end_threads() {
    g_concurrent.dismiss();
    g_markers.helpers().dismiss();
  }

  // Returns whether it was minor.
  static bool minor() {
    const size_t before = timings().minor_collections;
    fullcollectshell(Cause::kExplicitMinor);
    return timings().minor_collections == before + 1;
  }

  // A rooted block that is marked, on pages that are armed and clean.
  void** old(size_t size, Attrs attrs = 0) {
    void** block = rooted(words(size, attrs));
    std::memset(block, 0, size);
    release_own_mutator();
    collect();
    return block;
  }

  static void begin_cycle() {
    const CollectionLocked locked;
    begin_concurrent_cycle({}, 0);
  }

  static void try_to_finish() {
    g_turns.during([] {
      {
        const CollectionLocked locked;
        try_to_finish_concurrent_cycle(0);
      }
      g_finalizers.run_queued(*g_host);
    });
  }

  static void step_until_ready() {
    while (g_concurrent.phase() == Phase::kMarking) ASSERT_TRUE(g_concurrent.step());
  }

  static void finish_cycle() {
    while (g_concurrent.is_under_way()) {
      step_until_ready();
      try_to_finish();
    }
    g_heap.finish_sweep();
  }

  // Blocks that each lead to the next through their first word, and so are marked in order.
  static std::vector<void**> chain(size_t length, size_t size = 128 * kKiB) {
    std::vector<void**> links;
    for (size_t i = 0; i < length; ++i) {
      links.push_back(words(size));
      if (i != 0) links[i - 1][0] = links[i];
    }
    return links;
  }

  FakeTracker tracker_;
};

}  // namespace dgcx::gcx
