#include "gcx/cycle/background.h"

#include <sched.h>

namespace dgcx::gcx {
namespace {

constexpr Duration kNap = std::chrono::microseconds(50);
constexpr Duration kBetweenYields = std::chrono::microseconds(750);

}  // namespace

void Background::assist(size_t bytes, bool even_if_ahead) {
  const Duration start = now();
  if (bell_.has_sleepers()) wake_threads();  // Collections have been enabled again.
  {
    // A small request can stand for many spans.
    const thread::InsideGate inside(*thread::current());
    bytes = std::max(bytes, std::min(cycle_.rounds().take_new_growth(), kMiB / 2));
  }
  // Marking must outrun allocation about four to one.
  catch_up(1 + bytes / (Rounds::kSliceBytes / 4), even_if_ahead);
  setup_.listener->after_assist(now() - start);
}

void Background::catch_up(size_t slices, bool even_if_ahead) {
  // Others may hold all the work, as on a long list. Waiting for them is as good as helping, but
  // the program may have suspended them.
  int naps = 20;
  while (slices != 0 && naps != 0) {
    const size_t progress = cycle_.rounds().progress();
    {
      const thread::InsideGate inside(*thread::current());
      if (cycle_.phase() != Cycle::Phase::kMarking ||
          !(even_if_ahead || cycle_.rounds().is_behind()))
        return;
      const bool has_leader = leaders_.load(std::memory_order_relaxed) != 0;
      if (cycle_.slice(has_leader ? Rounds::Role::kAssistant : Rounds::Role::kLeader)) {
        --slices;
        continue;
      }
    }
    sleep_for(kNap);
    cycle_.rounds().progress() != progress ? --slices : --naps;
  }
}

void Background::serve() {
  thread::Member* self = thread::enroll(thread::Owner::kDgcx);
  if (self == nullptr) return;
  const auto slice = [&] {
    const thread::InsideGate inside(*self);
    return cycle_.slice(Rounds::Role::kLeader);
  };
  leaders_.fetch_add(1, std::memory_order_relaxed);
  for (Duration stint_start = now();;) {
    bell_.wait_until([this] {
      return threads_.is_ending() ||
             (cycle_.phase() == Cycle::Phase::kMarking && pacer_.is_enabled());
    });
    if (threads_.is_ending()) break;
    if (!slice()) sleep_for(kNap);
    if (now() - stint_start < kBetweenYields) continue;
    // A thread of the program's that shares this CPU would otherwise wait for the next timer tick.
    sched_yield();
    stint_start = now();
  }
  leaders_.fetch_sub(1, std::memory_order_relaxed);
}

void Background::forget() {
  threads_.forget();
  leaders_ = 0;
}

}  // namespace dgcx::gcx
