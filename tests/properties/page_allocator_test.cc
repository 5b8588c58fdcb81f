#include "gcx/heap/page_allocator.h"

#include "tests/properties/page_model.h"
#include "tests/properties/property.h"

namespace dgcx::gcx {
namespace {

constexpr int kHeapCases = 1000;
constexpr size_t kChunks = 5;
constexpr size_t kPages = kChunks * kChunkPages;

enum class Action : uint8_t {
  kTake,
  kTakeBelow,
  kExtend,
  kGiveBack,
  kTrim,
  kDiscard,
  kRemove,
  kGrow
};

// Valid in any state, so that shrinking may drop any step.
struct Step {
  Action action;
  Pool pool;
  size_t count;
  size_t place;  // A page, or a choice among the held ranges.
};

std::ostream& operator<<(std::ostream& out, const Step& step) {
  constexpr std::array kNames{"take", "take below", "extend", "give back",
                              "trim", "discard",    "remove", "grow"};
  return out << kNames.at(static_cast<size_t>(step.action)) << " (pool "
             << static_cast<int>(step.pool) << ", count " << step.count << ", place " << step.place
             << ")";
}

rc::Gen<Step> steps_of(rc::Gen<Action> action, rc::Gen<Pool> pool, rc::Gen<size_t> count) {
  return rc::gen::construct<Step>(std::move(action), std::move(pool), std::move(count),
                                  often_near_multiple(kChunkPages, kPages));
}

// Applies each step to the allocator and to the model, and checks that they answer alike.
class Lockstep {
 public:
  explicit Lockstep(const AddressSpace& space) {
    for (const Area area : {Area::kScannedFree, Area::kPointerFreeFree, Area::kTouched, Area::kIdle,
                            Area::kAbsentChunks})
      Bitmap(space.start_of<uint64_t>(area)).clear_range(0, kPages);
    real_.attach(space);
    provide({0, 2});
  }

  void apply(const Step& step) {
    act(step);
    RC_ASSERT(real_.page_count() == model_.page_count());
    RC_ASSERT(real_.touched_pages() == model_.touched_pages());
    if (std::ranges::max(model_.free_lengths(step.pool)) < step.count)
      RC_ASSERT(real_.room_for(step.pool, step.count).end ==
                model_.room_end(step.pool, step.count));
  }

 private:
  struct Held {
    Pool pool;
    size_t first;
    size_t count;
  };

  void act(const Step& step) {
    switch (step.action) {
      case Action::kTake:
        return take(step, SIZE_MAX);
      case Action::kTakeBelow:
        return take(step, step.place);
      case Action::kExtend:
        return extend(step);
      case Action::kGiveBack:
        return give_back(step.place, SIZE_MAX);
      case Action::kTrim:
        return give_back(step.place, step.count);
      case Action::kDiscard:
        return discard(step);
      case Action::kRemove:
        return remove(step.place / kChunkPages);
      case Action::kGrow:
        return provide({std::min(step.count % kChunks, model_.page_count() / kChunkPages),
                        1 + step.place % kChunks});
    }
  }

  static PageRange agreed(const PageRange& real, const PageRange& expected) {
    RC_ASSERT(real.first == expected.first);
    RC_ASSERT(real.count == expected.count);
    RC_ASSERT(real.dirty == expected.dirty);
    return real;
  }

  void provide(ChunkRange range) {
    for (ChunkRange part; part = real_.first_absent(range), part.first < part.end;)
      real_.add_chunks(part);
    model_.provide(range);
  }

  void remove(size_t from) {
    const size_t chunk = real_.remove_idle_chunk(from);
    RC_ASSERT(chunk == model_.remove_idle_chunk(from));
    if (chunk * kChunkPages != real_.page_count())
      real_.note_discarded({static_cast<PageIndex>(chunk * kChunkPages), kChunkPages});
  }

  void take(const Step& step, size_t limit) {
    const PageRange range =
        agreed(real_.take(step.pool, step.count, limit), model_.take(step.pool, step.count, limit));
    if (range) held_.push_back({step.pool, range.first, range.count});
  }

  void extend(const Step& step) {
    if (held_.empty()) return;
    Held& range = held_[step.place % held_.size()];
    const size_t end = range.first + range.count;
    const size_t count = std::min(step.count, model_.free_lengths(range.pool)[end]);
    RC_ASSERT(real_.free_pages_at(range.pool, end, step.count) == count);
    if (count == 0) return;
    agreed(real_.take_at(range.pool, end, count), model_.take_at(range.pool, end, count));
    range.count += count;
  }

  // Gives back up to `most` pages from the end of a held range.
  void give_back(size_t choice, size_t most) {
    if (held_.empty()) return;
    const auto range = held_.begin() + choice % held_.size();
    const size_t count = std::min(most, range->count);
    range->count -= count;
    real_.give_back(range->pool, range->first + range->count, count);
    model_.give_back(range->first + range->count, count);
    if (range->count == 0) held_.erase(range);
  }

  void discard(const Step& step) {
    const size_t from = step.place % model_.page_count();
    const size_t alignment = size_t{1} << step.count % 4;
    if (step.count % 3 == 0) {
      real_.mark_idle();
      model_.mark_idle();
    }
    const PageRange range = agreed(real_.take_idle(step.pool, from, alignment),
                                   model_.take_idle(step.pool, from, alignment));
    if (!range) return;
    real_.note_discarded(range);
    model_.note_discarded(range);
    real_.give_back(step.pool, range.first, range.count);
    model_.give_back(range.first, range.count);
  }

  PageAllocator real_;
  PageModel model_;
  std::vector<Held> held_;
};

void check_sequences_of(const rc::Gen<Step>& step) {
  AddressSpace space;
  ASSERT_TRUE(space.open(kChunks * kChunkSize));
  ASSERT_EQ(space.map_chunks({0, kChunks}), Committed::kYes);
  check_property(kHeapCases, [&] {
    Lockstep lockstep(space);
    for (const Step& next : *rc::gen::scale(2, rc::gen::container<std::vector<Step>>(step)))
      lockstep.apply(next);
  });
}

TEST(PageAllocatorProperty, AnySequenceOfCallsMatchesTheModel) {
  using enum Action;
  check_sequences_of(
      steps_of(rc::gen::element(kTake, kTake, kTake, kTakeBelow, kExtend, kGiveBack, kGiveBack,
                                kGiveBack, kTrim, kDiscard, kRemove, kGrow),
               rc::gen::element(Pool::kScanned, Pool::kPointerFree),
               rc::gen::oneOf(between(1, 4), between(1, 24), between(1, kChunkPages + 64))));
}

// A stretch that crosses the edge of a chunk is indexed under only one of them.
TEST(PageAllocatorProperty, TheIndexSkipsNoHole) {
  using enum Action;
  check_sequences_of(steps_of(rc::gen::element(kTake, kTake, kGiveBack, kExtend, kGrow),
                              rc::gen::just(Pool::kScanned),
                              rc::gen::element<size_t>(1, 1, 127, 128, 129, 257)));
}

}  // namespace
}  // namespace dgcx::gcx
