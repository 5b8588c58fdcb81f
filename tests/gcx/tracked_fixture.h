#pragma once

#include <sys/mman.h>

#include <cstring>
#include <map>

#include "tests/gcx/collector_fixture.h"

namespace dgcx::gcx {

// Finds writes by comparing each armed page with a copy, and can be made to fail or to lie.
class FakeTracker final : public WriteTracker {
 public:
  static constexpr size_t kCard = 4 * kKiB;

  const char* name() const override { return "fake"; }
  const char* start(uintptr_t /*heap_base*/) override { return refusal; }
  void stop(Range /*heap*/) override { armed_.clear(); }
  void relax(Range /*heap*/) override { armed_.clear(); }
  bool rearms() const override { return !is_armed_once; }

  bool arm(std::span<const Range> parts, size_t /*room*/) override {
    ++armings;
    armed_.clear();
    if (cannot_arm || arms_nothing) return !cannot_arm;
    for (const Range& part : parts) {
      for (uintptr_t card = part.begin; card < part.end; card += kCard) arm(card);
    }
    return true;
  }

  bool take_written(Range /*heap*/, std::span<const Range> parts, RangeVisitor visit) override {
    for (const Range& part : parts) {
      for (uintptr_t card = part.begin; card < part.end; card += kCard) {
        const auto copy = armed_.find(card);
        if (copy != armed_.end() && std::memcmp(copy->second.data(), pointer_to(card), kCard) == 0)
          continue;
        rearms() ? arm(card) : void(armed_.erase(card));
        if (!fails && card != round_down(address_of(overlooked), kCard)) visit(card, card + kCard);
      }
    }
    return !fails;
  }

  bool cover_outside(Range /*pages*/) override { return covers_outside; }
  bool take_written_outside(Range pages, RangeVisitor visit) override {
    return take_written({}, {&pages, 1}, visit);
  }
  bool read_outside(uintptr_t address, std::span<uintptr_t> words) override {
    // As the kernel does, it refuses pages that have been unmapped.
    if (!reads_outside || msync(pointer_to(address), words.size_bytes(), MS_ASYNC) != 0)
      return false;
    std::memcpy(words.data(), pointer_to(address), words.size_bytes());
    return true;
  }

  const char* blind_spot(Haste /*haste*/) override { return blindness; }

  const char* refusal = nullptr;
  const char* blindness = nullptr;
  bool is_armed_once = false;  // As the fork tracker is.
  bool cannot_arm = false;
  bool arms_nothing = false;
  bool covers_outside = true;
  bool reads_outside = true;
  size_t armings = 0;
  bool fails = false;
  const void* overlooked = nullptr;

 private:
  void arm(uintptr_t card) { std::memcpy(armed_[card].data(), pointer_to(card), kCard); }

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
    setup.options.mode = Mode::kConcurrent;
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
    pauses.begin_cycle({Cause::kGrowth, kind, runway, 0, budget_, room_}, 0);
  }

  void try_to_finish() {
    turns.during([&] {
      {
        const Locked locked(collection_lock);
        pauses.try_to_finish_cycle(0, 0);
      }
      finalizers.run_queued();
    });
  }

  bool step() {
    const thread::InsideGate inside(*thread::current());
    return cycle.slice(Rounds::Role::kLeader);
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

  // Runs a cycle over an old chain once for each point between two of its slices, and interferes
  // there. The head is scanned first and the tail last.
  void at_every_step(const std::function<void()>& prepare, const std::function<void()>& interfere,
                     const std::function<void()>& check) {
    bool was_ready = false;
    for (int steps = 0; !was_ready; ++steps) {
      SCOPED_TRACE(steps);
      stack.clear();
      collect();
      const std::vector<void**> links = chain(4);
      head_ = rooted(links.front());
      tail_ = links.back();
      prepare();
      collect();
      begin_cycle();
      for (int i = 0; i < steps; ++i) step();
      was_ready = cycle.phase() == Phase::kReady;
      interfere();
      finish_cycle();
      check();
      ASSERT_FALSE(HasFailure());
    }
  }

  FakeTracker tracker_;
  // So that what a pause does depends on no clock, this is either far too little or plenty.
  Duration budget_ = std::chrono::seconds(100);
  size_t room_ = SIZE_MAX;
  void** head_ = nullptr;
  void** tail_ = nullptr;
  void** block_ = nullptr;
};

}  // namespace dgcx::gcx
