#include "gcx/mark/marker.h"

#include <utility>

#include "base/compiler.h"

namespace dgcx::gcx {
namespace {

constexpr bool is_worth_scanning(Attrs attrs) { return (attrs & (kNoScan | kFinalize)) != kNoScan; }

// What the mark stage does for a state, as masks that spare it a branch.
struct Verdict {
  int8_t marks;   // 0 or -1
  int8_t pushes;  // 0 or 1
};

constexpr auto verdicts_for(Colour live) {
  std::array<Verdict, 256> verdicts{};
  for (size_t bits = 0; bits < verdicts.size(); ++bits) {
    const State state(bits);
    // Rule "free slots": a stale pointer to a vacant slot marks nothing.
    if (!state.is_allocated() || state.colour() == live) continue;
    verdicts[bits] = {-1, is_worth_scanning(state.attrs()) ? int8_t{1} : int8_t{0}};
  }
  return verdicts;
}

// The hardware follows on through a long item.
void prefetch(Work work) {
  __builtin_prefetch(pointer_to(work.address()));
  __builtin_prefetch(pointer_to(work.address() + work.words() * kWordSize - 1));
}

constexpr auto kEvenVerdicts = verdicts_for(Colour::kEven);
constexpr auto kOddVerdicts = verdicts_for(Colour::kOdd);

}  // namespace

void Marker::add_root_range(std::span<const uintptr_t> words) {
  for (size_t i = 0; i < words.size(); i += Work::kMaxWords)
    push_root({address_of(&words[i]), std::min(words.size() - i, Work::kMaxWords), true});
}

void Marker::add_root(const void* word) {
  const PageMap& map = shared_.target().spans->map();
  if (!map.covers(address_of(word))) return;
  limit_roots();
  candidates_[0] = address_of(word) - map.base();
  locate(1);
  mark(1);
}

void Marker::add_marked_block(const Block& block) {
  if ((block.attrs & kNoScan) == 0) {
    push_root(Work::for_block(address_of(block.base), block.size, block.attrs, true));
  } else if ((block.attrs & kFinalize) != 0) {
    add_root(shared_.target().extra_reference(block));
  }
}

void Marker::push_root(Work work) {
  limit_roots();
  stack_[depth_++] = work;
}

void Marker::limit_roots() {
  if (depth_ >= kMaxRoots && !(shared_.is_wanted() && give_away(depth_))) drain();
}

void Marker::drain_as_lead() {
  do {
    drain();
    depth_ = shared_.take_as_lead({stack_.data(), kMaxRoots});
  } while (depth_ != 0);
}

void Marker::serve_as_helper() {
  while ((depth_ = shared_.take_as_helper({stack_.data(), kMaxRoots})) != 0) {
    drain();
    shared_.finish_as_helper(take_totals());
  }
}

MarkTotals Marker::take_totals() { return std::exchange(totals_, {}); }

void Marker::drain() {
  constexpr size_t kLeastToShare = 4;
  Batch* ready = &batches_.front();
  Batch* arriving = &batches_.back();
  while (depth_ != 0 || ready->count != 0) {
    if (depth_ >= kLeastToShare && shared_.is_wanted()) give_away(depth_ / 2);
    if (depth_ > kStackSize - kStackHeadroom) make_room();
    fetch(*arriving);
    const size_t count = filter(*ready, *arriving);
    locate(count);
    mark(count);
    ready->count = 0;
    std::swap(ready, arriving);
  }
}

void Marker::fetch(Batch& batch) {
  size_t count = 0;
  size_t words = 0;
  size_t depth = depth_;
  while (depth != 0 && count < kBatchItems && words < kBatchWords) {
    Work work = stack_[--depth];
    if (work.words() > kBatchWords) [[unlikely]] {
      depth_ = depth;
      work = split(work);
      depth = depth_;
    }
    words += work.words();
    batch.items[count++] = work;
  }
  depth_ = depth;
  batch.count = count;
  totals_.scanned_bytes += words * kWordSize;
}

// Returns the first kBatchWords of a long item, and pushes the rest. A large block is pushed as
// several pieces, so that other markers can have some.
Work Marker::split(Work work) {
  const uintptr_t begin = work.address();
  size_t words = work.words();
  if (words == Work::kRestOfBlock) {
    const Block block = shared_.target().spans->find(pointer_to(begin));
    words = (address_of(block.end()) - begin) / kWordSize;
    if (words > kPiecesPerSplit * Work::kMaxWords) {
      words = kPiecesPerSplit * Work::kMaxWords;
      stack_[depth_++] = {begin + words * kWordSize, Work::kRestOfBlock, work.is_root()};
    }
  }
  while (words > kBatchWords) {
    const size_t piece = std::min(words - kBatchWords, Work::kMaxWords);
    words -= piece;
    stack_[depth_++] = {begin + words * kWordSize, piece, work.is_root()};
  }
  return {begin, words};
}

DGCX_READS_ANY_MEMORY size_t Marker::filter(const Batch& batch, const Batch& next) {
  constexpr size_t kLeastForVectors = 16;
  const PageMap& map = shared_.target().spans->map();
  const uintptr_t base = map.base();
  const size_t extent = map.extent();
  size_t count = 0;
  const auto consider = [&](uintptr_t word) {
    candidates_[count] = word - base;
    count += word - base < extent ? 1 : 0;
  };
  for (size_t i = batch.count; i < next.count; ++i) prefetch(next.items[i]);
  for (size_t i = 0; i < batch.count; ++i) {
    if (i < next.count) prefetch(next.items[i]);
    const Work work = batch.items[i];
    const auto* word = pointer_to<const AnyWord>(work.address());
    const AnyWord* end = word + work.words();
    if (work.words() >= kLeastForVectors) {
      count = filter_(word, work.words(), base, extent, &candidates_[count]) - candidates_.data();
      continue;
    }
    if (work.words() == Work::kExtraReference) [[unlikely]]
      consider(extra_reference_of(work.address()));
    if (work.words() % 2 != 0) [[unlikely]]
      consider(*word++);
    for (; word != end; word += 2) {
      consider(word[0]);
      consider(word[1]);
    }
  }
  return count;
}

uintptr_t Marker::extra_reference_of(uintptr_t base) const {
  const MarkTarget& target = shared_.target();
  return address_of(target.extra_reference(target.spans->find(pointer_to(base))));
}

void Marker::locate(size_t count) {
  const SpanTable& spans = *shared_.target().spans;
  const PageMap map = spans.map();
  for (size_t i = 0; i < count; ++i) {
    Slot slot = map.slot_at(candidates_[i]);
    __builtin_prefetch(slot.state);
    if (slot.size == 0) [[unlikely]]
      slot.size = spans.large_block_size(slot.base);
    slots_[i] = slot;
  }
}

void Marker::mark(size_t count) {
  const Colour live = shared_.target().live;
  const auto& verdicts = live == Colour::kEven ? kEvenVerdicts : kOddVerdicts;
  const uintptr_t discard = address_of(&discarded_state_);
  Work* top = stack_.data() + depth_;
  size_t marked_bytes = 0;
  for (const Slot& slot : std::span(slots_.data(), count)) {
    const State state = State::load(slot.state);
    const Verdict verdict = verdicts[state.bits()];
    const auto marks = static_cast<uintptr_t>(intptr_t{verdict.marks});
    *top = Work::for_block(address_of(slot.base), slot.size, state.attrs());
    top += verdict.pushes;
    marked_bytes += slot.size & marks;
    // Storing an unchanged state would take its cache line away from the other markers.
    state.with_colour(live).store(
        pointer_to<uint8_t>(discard + ((address_of(slot.state) - discard) & marks)));
  }
  depth_ = top - stack_.data();
  totals_.marked_bytes += marked_bytes;
}

// Moves the oldest entries to the shared pool.
bool Marker::give_away(size_t count) {
  if (!shared_.put({stack_.data(), count})) return false;
  std::copy(stack_.begin() + count, stack_.begin() + depth_, stack_.begin());
  depth_ -= count;
  return true;
}

void Marker::make_room() {
  if (give_away(depth_ / 2)) return;
  const auto* kept = std::remove_if(stack_.begin(), stack_.begin() + depth_,
                                    [](Work work) { return !work.is_root(); });
  depth_ = kept - stack_.begin();
  totals_.dropped_work = true;
}

}  // namespace dgcx::gcx
