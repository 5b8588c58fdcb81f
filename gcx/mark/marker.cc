#include "gcx/mark/marker.h"

#include <cstring>
#include <utility>

#include "base/compiler.h"
#include "gcx/mark/precise_filter.h"
#include "gcx/mark/verdicts.h"

namespace dgcx::gcx {
namespace {

// For a large block, and a word that points into it.
inline bool is_ignored(const uint8_t* state, uintptr_t base, uintptr_t word) {
  return word != base && ignores_interior(State(bits_at(state)).attrs());
}

// A rescan passes over a block that it sees unmarked. So the block must not be read before its mark
// is visible, or that read could be older than the write which the rescan was for.
void publish_marks() { fence_after_read_modify_write(); }

}  // namespace

void Marker::add_root_range(std::span<const uintptr_t> words) {
  for (size_t i = 0; i < words.size(); i += Work::kMaxWords) {
    roots_[root_count_++] = {address_of(&words[i]), std::min(words.size() - i, Work::kMaxWords)};
    if (root_count_ < kMostRoots) continue;
    shared_.put_roots(roots_) ? void(root_count_ = 0) : read_roots();
  }
}

void Marker::read_roots() {
  constexpr size_t kPageWalkDistance = 12;  // Each stack is a miss in the TLB.
  constexpr size_t kPrefetchDistance = 4;
  constexpr size_t kMostPrefetched = kKiB;  // The hardware follows on from there.
  const PageMap& map = shared_.target().spans->map();
  const size_t count = std::exchange(root_count_, 0);
  size_t found = 0;
  const auto mark_found = [&] {
    mark(std::exchange(found, 0));
    limit_added();
  };
  for (size_t i = 0; i < count; ++i) {
    __builtin_prefetch(pointer_to(roots_[std::min(i + kPageWalkDistance, count - 1)].address()));
    const Work ahead = roots_[std::min(i + kPrefetchDistance, count - 1)];
    const uintptr_t ahead_end =
        ahead.address() + std::min(ahead.count * kWordSize, kMostPrefetched);
    for (uintptr_t at = round_down(ahead.address(), kCacheLineSize); at < ahead_end;
         at += kCacheLineSize)
      __builtin_prefetch(pointer_to(at));

    const Work root = roots_[i];
    totals_.scanned_bytes += root.count * kWordSize;
    for (size_t done = 0; done < root.count; done += kBatchWords) {
      const arch::Words words{root.first + done, std::min(root.count - done, kBatchWords)};
      found = filter_({&words, 1}, &words, map.base(), map.extent(), candidates_.data() + found) -
              candidates_.data();
      if (found >= kBatchWords) mark_found();
    }
  }
  if (found != 0) mark_found();
}

void Marker::add_root(const void* word) {
  const PageMap& map = shared_.target().spans->map();
  if (!map.covers(address_of(word))) return;
  candidates_[0] = address_of(word);
  shared_.target().is_concurrent ? mark_any<true>(1) : mark_any<false>(1);
  limit_added();
}

void Marker::add_work(Work work) {
  stack_[depth_++] = work;
  limit_added();
}

void Marker::add_extra_references_of(const Slot& first, uint64_t chosen) {
  const auto extra_reference = shared_.target().extra_reference;
  const PageMap map = shared_.target().spans->map();
  const size_t extent = map.extent();
  const Slot origin = first;  // In registers.
  for_each_bit(chosen, [&](size_t index) {
    const void* word = extra_reference(origin.after(index).block());
    if (address_of(word) - map.base() < extent) [[unlikely]]
      add_root(word);
  });
}

// Keeps what has been added from filling the stack, or from waiting there while a helper is idle.
void Marker::limit_added() {
  if (depth_ >= kBatchWords && shared_.is_wanted() && give_away(depth_)) return;
  if (depth_ < kMostAdded) return;
  shared_.target().is_concurrent ? hand_over() : drain_until_deadline();
}

void Marker::drain_until_deadline() {
  constexpr size_t kBytesPerLookAtClock = 32 * kKiB;
  while (depth_ != 0 && !shared_.is_overdue())
    drain(shared_.has_deadline() ? totals_.scanned_bytes + kBytesPerLookAtClock : SIZE_MAX);
  if (depth_ != 0) hand_over();
}

bool Marker::accept(SharedWork::Share share) {
  root_count_ = share.roots;
  depth_ = share.blocks;
  return root_count_ != 0 || depth_ != 0;
}

void Marker::drain_as_lead() {
  constexpr size_t kLeastToShare = 16;
  if (root_count_ >= kLeastToShare && shared_.put_roots({roots_.data(), root_count_}))
    root_count_ = 0;
  do {
    read_roots();
    drain_until_deadline();
  } while (accept(shared_.take_as_lead(room())));
}

void Marker::serve_as_helper(FunctionRef<bool()> is_dismissed) {
  while (accept(shared_.take_as_helper(room(), is_dismissed))) {
    read_roots();
    drain_until_deadline();
    shared_.add_totals(take_totals());
    shared_.finish_work();
  }
}

size_t Marker::mark_slice(size_t budget) {
  hand_over();
  size_t scanned = 0;
  while (scanned < budget && (depth_ = shared_.take_for_slice({stack_.data(), kBatchWords})) != 0) {
    drain(budget - scanned);
    // Items with no words take time too.
    scanned += std::max(totals_.scanned_bytes, kBatchWords * kWordSize);
    hand_over();
    shared_.finish_work();
  }
  return scanned;
}

void Marker::hand_over() {
  if (depth_ != 0 && !give_away(depth_)) {
    depth_ = 0;
    totals_.dropped_work = true;
  }
  shared_.add_totals(take_totals());
}

MarkTotals Marker::take_totals() { return std::exchange(totals_, {}); }

void Marker::drain(size_t limit) {
  constexpr size_t kLeastToShare = 4;
  Batch* ready = &batches_.front();
  Batch* arriving = &batches_.back();
  while ((depth_ != 0 && totals_.scanned_bytes < limit) || ready->count != 0) {
    if (depth_ >= kLeastToShare && shared_.is_wanted()) give_away(depth_ / 2);
    if (depth_ > kStackSize - kStackHeadroom) make_room();
    if (ready->count == 0 && depth_ < kLeastForBatch && shared_.target().layouts == nullptr)
      shared_.target().is_concurrent ? follow<true>(limit) : follow<false>(limit);
    if (totals_.scanned_bytes < limit) fetch(*arriving);
    if (const size_t count = filter(*ready, *arriving)) mark(count);
    ready->count = 0;
    std::swap(ready, arriving);
  }
}

// Stops at the limit, or at work that is better done in a batch.
template <bool kIsRacing>
[[gnu::noinline]] DGCX_READS_ANY_MEMORY void Marker::follow(size_t limit) {
  const SpanTable& spans = *shared_.target().spans;
  const PageMap map = spans.map();
  const size_t extent = map.extent();
  const Verdicts& verdicts = Verdicts::of(shared_.target());
  MarkTotals totals = totals_;
  size_t depth = depth_;
  // The top of the stack, unpacked. In a Work, the address would have to wait for the size.
  uintptr_t next = 0;
  size_t next_words = 0;
  while (depth < kLeastForBatch && totals.scanned_bytes < limit) {
    if (next == 0) {
      if (depth == 0 || stack_[depth - 1].count > kMostWordsFollowed) break;
      next = stack_[--depth].address();
      next_words = stack_[depth].count;
    }
    if (next_words > kMostWordsFollowed) break;
    const auto* words = pointer_to<const volatile AnyWord>(std::exchange(next, 0));
    totals.scanned_bytes += next_words * kWordSize;
    for (const auto* end = words + next_words; words != end; ++words) {
      const uintptr_t word = *words;
      if (word - map.base() >= extent) continue;
      const Slot slot = map.slot_at(word);
      if (slot.size == 0 && is_ignored(slot.state, address_of(slot.base), word)) [[unlikely]]
        continue;
      uint8_t bits = bits_at(slot.state);
      if (!verdicts.try_to_mark<kIsRacing>(slot.state, bits)) continue;
      uintptr_t base = word;
      asm("" : "+r"(base));  // Or the compiler uses the slot's base, which is known much later.
      if (address_of(slot.base) != word) [[unlikely]] {
        base = address_of(slot.base);
        asm volatile("");  // Or it does so by a conditional move.
      }
      const size_t size = slot.size != 0 ? slot.size : spans.large_block_size(slot.base);
      totals.marked_bytes += size;
      if (verdicts.pushed_bytes[bits] == 0) continue;
      if (next != 0) stack_[depth++] = {next, next_words};
      next = base;
      next_words = Work::length_of(size) + verdicts.extra_reference[bits];
    }
    if (kIsRacing) publish_marks();
  }
  if (next != 0) stack_[depth++] = {next, next_words};
  depth_ = depth;
  totals_ = totals;
}

// Most items are short, and then a whole batch of them can be taken as they are.
void Marker::fetch(Batch& batch) {
  static_assert(Work::kRestOfBlock > 2 * kBatchWords && sizeof(Work) == sizeof(arch::Words));
  const size_t count = std::min(depth_, kBatchItems);
  const Work* const first = stack_.data() + depth_ - count;
  using Fields [[gnu::vector_size(sizeof(Work)), gnu::may_alias, gnu::aligned(8)]] = size_t;
  Fields sums{};
#pragma GCC unroll 8
  for (const Work& work : std::span(first, count)) sums += reinterpret_cast<const Fields&>(work);
  const size_t words = sums[1];
  if (words > 2 * kBatchWords) return fetch_one_by_one(batch);
  std::memcpy(batch.items.data(), first, unbounded(count * sizeof(Work)));
  depth_ -= count;
  batch.count = count;
  totals_.scanned_bytes += words * kWordSize;
}

void Marker::fetch_one_by_one(Batch& batch) {
  const size_t most = std::min(depth_, kBatchItems);
  const Work* top = stack_.data() + depth_;
  size_t count = 0;
  size_t words = 0;
  while (count != most) {
    const Work work = *--top;
    arch::Words item = work;
    if (item.count > kBatchWords) [[unlikely]] {
      if (item.count >= Work::kExtraReference) {
        batch.extra_references[count] = extra_reference_of(work.address());
        item = {&batch.extra_references[count], 1};
      } else {
        depth_ = top - stack_.data();
        item = split(work);
        top = stack_.data() + depth_;
      }
    }
    batch.items[count++] = item;
    words += item.count;
    if (words >= kBatchWords) break;
  }
  depth_ = top - stack_.data();
  batch.count = count;
  totals_.scanned_bytes += words * kWordSize;
}

// Returns the first kBatchWords of a long item, and pushes the rest. A large block is pushed as
// several pieces, so that other markers can have some.
arch::Words Marker::split(Work work) {
  const uintptr_t begin = work.address();
  size_t words = work.count;
  if (words == Work::kRestOfBlock) {
    const Block block = shared_.target().spans->find(pointer_to(begin));
    // It may have been freed since, during a concurrent mark.
    words = (std::max(address_of(block.end()), begin + kWordSize) - begin) / kWordSize;
    if (words > kPiecesPerSplit * Work::kMaxWords) {
      words = kPiecesPerSplit * Work::kMaxWords;
      stack_[depth_++] = {begin + words * kWordSize, Work::kRestOfBlock};
    }
  }
  while (words > kBatchWords) {
    const size_t piece = std::min(words - kBatchWords, Work::kMaxWords);
    words -= piece;
    stack_[depth_++] = {begin + words * kWordSize, piece};
  }
  return {pointer_to<const AnyWord>(begin), words};
}

size_t Marker::filter(const Batch& batch, const Batch& next) {
  for (size_t i = batch.count; i < next.count; ++i) next.items[i].prefetch();
  if (batch.count == 0) return 0;
  const PageMap& map = shared_.target().spans->map();
  if (const Layouts* layouts = shared_.target().layouts) {
    return filter_precisely(map, *layouts, filter_, {batch.items.data(), batch.count},
                            {next.items.data(), next.count}, candidates_.data()) -
           candidates_.data();
  }
  return filter_({batch.items.data(), batch.count}, next.items.data(), map.base(), map.extent(),
                 candidates_.data()) -
         candidates_.data();
}

uintptr_t Marker::extra_reference_of(uintptr_t base) const {
  const MarkTarget& target = shared_.target();
  const Block block = target.spans->find(pointer_to(base));
  return block ? address_of(target.extra_reference(block)) : 0;
}

// A branch that goes the wrong way costs as much as sifting a few candidates, and far more if it
// has waited for memory. So they are sifted unless most of the last batch were unmarked, or on a
// large heap nearly all.
void Marker::mark(size_t count) {
  constexpr size_t kHeapWithCachedStates = 128 * kMiB;
  const size_t candidates_per_miss =
      shared_.target().spans->map().extent() <= kHeapWithCachedStates ? 4 : 32;
  const size_t kept = sifts_ ? sift(count) : count;
  const size_t misses =
      count - kept + (shared_.target().is_concurrent ? mark<true>(kept) : mark<false>(kept));
  sifts_ = misses * candidates_per_miss > count;
}

// Keeps the candidates that need marking. Without a branch, their cache misses overlap. The states
// are read in a loop of their own, since a store whose address waits for one holds up later loads.
[[gnu::noinline]] size_t Marker::sift(size_t count) {
  const PageMap map = shared_.target().spans->map();
  const Verdicts& verdicts = Verdicts::of(shared_.target());
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    states_[i] = map.small_slot_at(candidates_[i]).state;
    __builtin_prefetch(states_[i]);
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) needs_mark_[i] = verdicts.marks[bits_at(states_[i])];
  size_t kept = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    candidates_[kept] = candidates_[i];
    kept += needs_mark_[i];
  }
  return kept;
}

// Returns how many needed no marking. Of more than a few batches, most would wait on the stack for
// too long to gain by a prefetch.
template <bool kIsRacing>
size_t Marker::mark(size_t count) {
  return count <= 3 * kBatchItems ? mark_and_push<kIsRacing, true>(count)
                                  : mark_and_push<kIsRacing, false>(count);
}

// Large blocks and those with an extra reference are put off, to keep the loop short. It needs no
// count, since it stops at a word that leads to no block.
template <bool kIsRacing, bool kPrefetches>
[[gnu::noinline]] DGCX_READS_ANY_MEMORY size_t Marker::mark_and_push(size_t count) {
  const PageMap map = shared_.target().spans->map();
  const Verdicts* verdicts = &Verdicts::of(shared_.target());
  asm("" : "+r"(verdicts));  // Or the compiler spends a register on each table.
  Work* top = stack_.data() + depth_;
  size_t marked_words = 0;
  uintptr_t* put_off = candidates_.data();
  size_t misses = 0;
  const uintptr_t* const end = &(candidates_[count] = address_of(map.start_of(kNoPage)));
  for (const uintptr_t* next = candidates_.data();; ++next) {
    uint8_t bits = 0;
    for (;; ++next) {
      const Slot slot = map.small_slot_at(*next);
      const size_t words = slot.size / kWordSize;
      bits = bits_at(slot.state);
      if ((words & verdicts->if_plain[bits]) == 0 ||
          !verdicts->recolour<kIsRacing>(slot.state, bits)) [[unlikely]]
        break;
      marked_words += words;
      top = verdicts->push({address_of(slot.base), words}, bits, top);
      // The latest push, for which a branch would cost more than a repeated prefetch.
      if (kPrefetches) __builtin_prefetch(top[-1].first);
    }
    if (next == end) break;
    if (verdicts->marks[bits] != 0) *put_off++ = *next;
    ++misses;
  }
  depth_ = top - stack_.data();
  totals_.marked_bytes += marked_words * kWordSize;
  mark_any<kIsRacing>(put_off - candidates_.data());
  return misses;
}

template <bool kIsRacing>
[[gnu::noinline]] DGCX_READS_ANY_MEMORY void Marker::mark_any(size_t count) {
  const SpanTable& spans = *shared_.target().spans;
  const Verdicts& verdicts = Verdicts::of(shared_.target());
  Work* top = stack_.data() + depth_;
  for (const uintptr_t word : std::span(candidates_.data(), count)) {
    const Slot slot = spans.map().slot_at(word);
    const uintptr_t base = address_of(slot.base);
    if (slot.size == 0 && is_ignored(slot.state, base, word)) continue;
    uint8_t bits = bits_at(slot.state);
    if (!verdicts.try_to_mark<kIsRacing>(slot.state, bits)) continue;
    const size_t size = slot.size != 0 ? slot.size : spans.large_block_size(slot.base);
    totals_.marked_bytes += size;
    top = verdicts.push({base, Work::length_of(size) + verdicts.extra_reference[bits]}, bits, top);
  }
  depth_ = top - stack_.data();
  if (kIsRacing) publish_marks();
}

// Moves the oldest entries to the shared backlog.
bool Marker::give_away(size_t count) {
  if (!shared_.put({stack_.data(), count})) return false;
  std::copy(stack_.begin() + count, stack_.begin() + depth_, stack_.begin());
  depth_ -= count;
  return true;
}

void Marker::make_room() {
  if (give_away(depth_ / 2)) return;
  depth_ = 0;
  totals_.dropped_work = true;
}

}  // namespace dgcx::gcx
