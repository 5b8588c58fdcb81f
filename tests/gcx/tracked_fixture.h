#pragma once

#include <cstring>
#include <map>

#include "tests/gcx/collector_fixture.h"

namespace dgcx::gcx {

// Finds writes by comparing each armed page with a copy, and can be made to fail or to lie.
class FakeTracker final : public WriteTracker {
 public:
  static constexpr size_t kCard = 4 * kKiB;

  const char* start() override { return refusal; }
  void stop(Range /*heap*/) override { armed_.clear(); }
  void relax() override { armed_.clear(); }

  bool answers_beside_program() const override { return is_concurrent; }

  bool take_written(Range /*heap*/, std::span<const Range> parts, RangeVisitor visit) override {
    ++harvests;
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
  bool is_concurrent = true;
  size_t harvests = 0;
  bool fails = false;
  const void* overlooked = nullptr;

 private:
  std::map<uintptr_t, std::array<std::byte, kCard>> armed_;
};

// Mode concurrent, with every check on. Collections are disabled, so the collector threads sleep
// and a test takes each step itself.
class TrackedTest : public CollectorTest {
 protected:
  using Phase = Cycle::Phase;

  void SetUp() override {
    CollectorTest::SetUp();
    setup.options.verify = setup.options.checksum = setup.options.poison = true;
    restart_with(tracker_);
  }

  void restart_with(WriteTracker& tracker) {
    tracking.dismiss();
    tracking.use(tracker);
    pacer.update([](SizingSettings& /*settings*/, Schedule& schedule) {
      schedule.set_mode(Mode::kConcurrent);
    });
    collect();
  }

  // A death test wants one thread.
  void end_threads() {
    background.threads().dismiss();
    markers.helpers().dismiss();
  }

  // Returns whether it was minor.
  static bool minor() {
    const size_t before = timings().minor_collections;
    collect_for(Cause::kExplicitMinor);
    return timings().minor_collections == before + 1;
  }

  // A rooted block that is marked, on pages that are armed and clean.
  void** old(size_t size, Attrs attrs = 0) {
    void** block = rooted(words(size, attrs));
    std::memset(block, 0, size);
    mutators.release_own();
    collect();
    return block;
  }

  void begin_cycle(CycleKind kind = CycleKind::kConcurrent,
                   std::optional<Runway> runway = Runway{}) {
    const Locked locked(collection_lock);
    pauses.begin_cycle({Cause::kGrowth, kind, runway}, 0);
  }

  void try_to_finish() {
    turns.during([&] {
      {
        const Locked locked(collection_lock);
        pauses.try_to_finish_cycle(false, 0);
      }
      finalizers.run_queued();
    });
  }

  bool step() {
    const thread::InsideGate inside(*thread::current());
    return cycle.slice();
  }

  void step_until_ready() {
    while (cycle.phase() == Phase::kMarking) ASSERT_TRUE(step());
  }

  void finish_cycle() {
    while (cycle.is_under_way()) {
      step_until_ready();
      try_to_finish();
    }
    heap.finish_sweep();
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
