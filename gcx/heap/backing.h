// The memory behind the heap's addresses: every system call that gets some or gives some back.
//
// Each takes the growth lock, which keeps out pauses and forks: they would find pages that are
// neither free nor in a span. It takes the heap lock only before and after the call.
#pragma once

#include "base/lock.h"
#include "gcx/heap/clearing.h"
#include "gcx/heap/huge_pages.h"
#include "gcx/heap/span_supply.h"

namespace dgcx::gcx {

class Backing {
 public:
  constexpr Backing(SpanSupply& supply, Lock& heap_lock) : supply_(supply), heap_lock_(heap_lock) {}

  bool open(size_t capacity);
  size_t capacity_chunks() const { return space_.capacity_chunks(); }

  // Makes free pages of those chunks that are not mapped. False without memory. True may also mean
  // that something else was in the way, and that the caller should look for room again.
  bool provide(ChunkRange range);
  bool grow_states();
  // For pages that have just been taken, before they are touched.
  void prepare(const PageRange& range, Pool pool, Density density) {
    if (!huge_pages_.is_decided(range)) [[unlikely]]
      decide(range, pool, density);
  }

  // Zeroes the start of a large block that has just been taken. No lock.
  void clear(const Block& block, size_t bytes) const {
    const bool is_sparse = huge_pages_.is_likely_sparse(block.base, pool_for(block.attrs));
    clear_what_was_written(block.base, bytes,
                           is_sparse ? StrayPages::kDiscard : StrayPages::kClear);
  }

  // These do the first from the given place on, and move that past it. False if there is none.
  bool unmap_idle_chunk(size_t& chunk);
  bool discard_idle_range(Pool pool, size_t& page);

  // Rule "vanishing memory". While any of these holds, free pages stay readable.
  enum class Reader : uint8_t {
    kTrace,    // Its backlog may name a block that has been freed.
    kRange,    // The program has registered part of a block, and may never remove that.
    kReserve,  // The program has been promised the room.
  };
  void keep_mapped_for(Reader reader, bool keeps) { kept_[static_cast<size_t>(reader)] = keeps; }

  // Changes before any chunk that has been mapped since is handed out.
  size_t generation() const { return generation_; }

  constexpr Lock& growth_lock() { return growth_lock_; }

 private:
  bool map_absent(ChunkRange range);
  void decide(const PageRange& range, Pool pool, Density density);
  size_t chunks() const { return supply_.pages().page_count() / kChunkPages; }

  SpanSupply& supply_;
  Lock& heap_lock_;
  Lock growth_lock_{Rank::kGrowth};
  AddressSpace space_;
  HugePages huge_pages_;
  // Sequentially consistent, for simplicity: neither changes often.
  std::array<std::atomic<bool>, 3> kept_{};
  std::atomic<size_t> generation_{0};
};

}  // namespace dgcx::gcx
