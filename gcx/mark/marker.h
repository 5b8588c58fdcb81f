// One thread's marking loop.
//
// Marking is bound by cache misses: one on each block, and one on the state byte of each block that
// it points to. So the marker moves a batch at a time through four stages, in which the misses
// overlap:
//
//   fetch    pop the next batch of work
//   filter   prefetch that batch while reading the last one, and keep the words that point into
//            the heap
//   sift     drop those whose blocks are marked already
//   mark     colour the rest, and push and prefetch those that hold pointers
//
// Whether a word is a pointer, and whether its block is marked, cannot be predicted, so the filter
// and the sift do not branch on either. Where few blocks have a second pointer to them, the sift
// would drop nothing, and is left out.
//
// A list offers one block at a time, and a batch of one only adds the stages' latencies. So while
// there is little work, the marker follows pointers directly. There it does branch, so that the CPU
// can run ahead to the next node before it knows this one's slot.
//
// Precise scanning changes only the filter, and follows no list directly.
//
// Roots are many short ranges, such as fibers' stacks, whose addresses are all known beforehand. So
// they have a loop of their own, which prefetches them whole and further ahead.
//
// When the stack is full its older half goes to the shared backlog. If that cannot grow, the work
// is dropped and the totals say so; the caller then rescans the marked blocks.
//
// A concurrent mark runs the same loop in slices, between which all work is in the backlog. Threads
// then free and retag blocks meanwhile, so the mark stage uses compare-and-swap.
#pragma once

#include <array>

#include "arch/cpu/range_filter.h"
#include "gcx/mark/shared_work.h"

namespace dgcx::gcx {

// Too big for a program's stack, which may be a small fiber's: it lives in mapped memory.
class Marker {
 public:
  explicit Marker(SharedWork& shared) : shared_(shared) {}

  // The memory must stay as it is until drain_as_lead() has returned, or in a slice until
  // read_roots() has.
  void add_root_range(std::span<const uintptr_t> words);
  void add_root(const void* word);
  // For blocks that are marked already. See Rescan.
  void add_work(Work work);
  // Of the 64 slots from the first, for those that have a bit in `chosen`.
  void add_extra_references_of(const Slot& first, uint64_t chosen);
  void read_roots();

  // Returns when every root has been read, and no marker has work left or the deadline has passed.
  void drain_as_lead();
  void serve_as_helper(FunctionRef<bool()> is_dismissed);

  // For a concurrent mark. Scans about this many bytes from the backlog, and returns how many it
  // did. Like hand_over(), it leaves the rest of this marker's work there.
  size_t mark_slice(size_t budget);
  void hand_over();

  MarkTotals take_totals();

 private:
  static constexpr size_t kBatchItems = 64;
  static constexpr size_t kBatchWords = 512;
  // A batch is closed once it has kBatchWords, and its last item may be as long again.
  static constexpr size_t kMaxCandidates = 2 * kBatchWords + kBatchItems;
  static constexpr size_t kLeastForBatch = 8;
  static constexpr size_t kMostWordsFollowed = 32;
  static constexpr size_t kPiecesPerSplit = 16;
  static constexpr size_t kStackSize = 8192;
  static constexpr size_t kStackHeadroom = kMaxCandidates + kBatchItems * (kPiecesPerSplit + 1);
  static constexpr size_t kMostAdded = kStackSize / 4;
  static_assert(2 * kMostAdded + kStackHeadroom < kStackSize);
  static constexpr size_t kMostRoots = 128;

  struct Batch {
    std::array<arch::Words, kBatchItems> items{};
    std::array<uintptr_t, kBatchItems> extra_references;  // For items to point at.
    size_t count = 0;
  };

  SharedWork::Room room() { return {roots_, {stack_.data(), kMostAdded}}; }
  bool accept(SharedWork::Share share);
  void limit_added();
  void drain_until_deadline();
  // Stops early once the totals have reached this many scanned bytes.
  void drain(size_t limit = SIZE_MAX);
  template <bool kIsRacing>
  void follow(size_t limit);
  void fetch(Batch& batch);
  void fetch_one_by_one(Batch& batch);
  size_t filter(const Batch& batch, const Batch& next);
  // These take so many of the candidates.
  void mark(size_t count);
  size_t sift(size_t count);
  template <bool kIsRacing>
  size_t mark(size_t count);
  template <bool kIsRacing, bool kPrefetches>
  size_t mark_and_push(size_t count);
  template <bool kIsRacing>
  void mark_any(size_t count);

  arch::Words split(Work work);
  uintptr_t extra_reference_of(uintptr_t base) const;
  bool give_away(size_t count);
  void make_room();

  SharedWork& shared_;
  arch::RangeFilter* filter_ = arch::range_filters().back();
  MarkTotals totals_;
  size_t depth_ = 0;
  size_t root_count_ = 0;
  std::array<Batch, 2> batches_;
  bool sifts_ = true;
  // Words that point into the heap.
  std::array<uintptr_t, kMaxCandidates + arch::kFilterOverrun> candidates_;
  // Of those that are being sifted.
  std::array<const uint8_t*, kMaxCandidates> states_;
  std::array<size_t, kMaxCandidates> needs_mark_;
  std::array<Work, kMostRoots> roots_;
  [[maybe_unused]] Work under_stack_{};  // Passes for the top of an empty one.
  std::array<Work, kStackSize> stack_;
};

}  // namespace dgcx::gcx
